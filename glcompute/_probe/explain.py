"""The words and colours that the terminal and the plot share."""

from __future__ import annotations

from collections.abc import Sequence

from .._model.ndrange import Location, NDRange

COLOURS = ("#a9d1f7", "#ffd6a0", "#b9e6b4", "#f8b9c4", "#d5c4f5", "#f7eda0", "#a6e5e0", "#e3cdb8")


def colour_of(group: Sequence[int]) -> str:
    """Within a slice, groups that touch never share a colour."""
    return COLOURS[(int(group[0]) + 3 * int(group[1]) + 5 * int(group[2])) % len(COLOURS)]


def dimensions(grid: NDRange) -> int:
    """How many axes are worth showing."""
    axes = zip(grid.global_size, grid.local_size or (1, 1, 1), grid.offset, strict=True)
    return max((axis + 1 for axis, values in enumerate(axes) if values != (1, 1, 0)), default=1)


def vector(values: Sequence[int], axes: int = 3) -> str:
    return f"({', '.join(map(str, values[:axes]))})" if axes > 1 else str(values[0])


def headline(grid: NDRange) -> str:
    def extent(values: Sequence[int]) -> str:
        return "×".join(map(str, values[: dimensions(grid)]))

    assert grid.local_size
    groups = f"{extent(grid.groups)} groups of {extent(grid.local_size)}"
    text = f"{grid.invocations:,} invocations in {groups}"
    return text + f", from offset {vector(grid.offset, dimensions(grid))}" * any(grid.offset)


def formulas(grid: NDRange, at: Location) -> list[str]:
    """Both formulas, each with the numbers of one invocation beneath it."""
    assert grid.local_size
    (x, y, z), (width, height, _) = at.local_id, grid.local_size
    terms = [
        vector(v) for v in (at.group_id, grid.local_size, at.local_id, grid.offset, at.global_id)
    ]
    return [
        "global      = group * local_size + local + offset",
        "            = {} * {} + {} + {} = {}".format(*terms),
        "local_index = local.z * size.x * size.y + local.y * size.x + local.x",
        f"            = {z} * {width} * {height} + {y} * {width} + {x} = {at.local_index}",
    ]
