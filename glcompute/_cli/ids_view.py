"""The index space in a terminal. Gaps mark the work groups too, for where there is no colour."""

from __future__ import annotations

import math
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import click

from .._model.layout import AnyArray
from .._model.ndrange import Location, NDRange
from .._probe.check import Probe
from .._probe.explain import colour_of, dimensions, formulas, headline, vector
from .output import printable

_MOST_CELLS, _MOST_ROWS = 1024, 64
_PANELS = {"global_id": "gl_GlobalInvocationID", "local_index": "gl_LocalInvocationIndex"}


def _text(record: AnyArray, field: str, axes: int) -> str:
    return ",".join(map(str, record[field].reshape(-1).tolist()[:axes]))


def _cell(record: AnyArray, text: str, at: Location | None) -> str:
    if at and tuple(record["global_id"].tolist()) == at.global_id:
        return click.style(f"[{text}]", fg="bright_white", bg="red", bold=True)
    red, green, blue = bytes.fromhex(colour_of(record["group_id"].tolist())[1:])
    return click.style(f" {text} ", fg=(28, 36, 48), bg=(red, green, blue))


def _panel(result: Probe, field: str, at: Location | None, columns: int) -> Iterator[str]:
    """The rows of one field. A 1D range wraps after `columns` cells."""
    grid, axes = result.range, dimensions(result.range)
    assert grid.local_size
    cells = result.records.reshape(grid.global_size[::-1])
    width = max(len(_text(record, field, axes)) for record in result.records)
    for z, rows in enumerate(cells):
        if axes == 3:
            yield f"z = {z + grid.offset[2]}"
        for y, row in enumerate(rows):
            if y and y % grid.local_size[1] == 0:
                yield ""
            for start in range(0, len(row), columns):
                yield "".join(
                    "  " * (x == start or x % grid.local_size[0] == 0)
                    + _cell(row[x], _text(row[x], field, axes).rjust(width), at)
                    for x in range(start, min(start + columns, len(row)))
                )


def _columns_that_fit(result: Probe) -> int:
    """0 if the grid is too large to draw."""
    grid = result.range
    assert grid.local_size
    (width, height, depth), local = grid.global_size, grid.local_size[0]
    if not 0 < grid.invocations <= _MOST_CELLS or height * depth > _MOST_ROWS:
        return 0
    cell = len(_text(result.records[-1], "global_id", dimensions(grid))) + 2
    room = shutil.get_terminal_size((120, 40)).columns
    if width * cell + 2 * grid.groups[0] <= room:
        return width
    whole_groups = room // (local * cell + 2) * local
    return (whole_groups or (room - 4) // cell) if dimensions(grid) == 1 else 0


def _summary(grid: NDRange) -> Iterator[str]:
    assert grid.local_size
    yield f"global size  {vector(grid.global_size)}"
    yield f"local size   {vector(grid.local_size)}"
    yield f"groups       {vector(grid.groups)}, {math.prod(grid.groups):,} in all"
    if surplus := math.prod(grid.groups) * math.prod(grid.local_size) - grid.invocations:
        yield f"masked       {surplus:,} surplus invocations in the last groups"


def show(result: Probe, at: Location | None, plot: Path | None) -> None:
    grid = result.range
    lines = [click.style(headline(grid), bold=True), *_summary(grid), ""]
    if result.ok and (columns := _columns_that_fit(result)):
        for field, title in _PANELS.items():
            lines += [f"{title}, by work group", *_panel(result, field, at, columns), ""]
    elif result.ok and grid.invocations:
        lines += ["The grid is too large to draw here; --plot FILE draws it.", ""]
    if at:
        ids = (vector(ids) for ids in (at.global_id, at.group_id, at.local_id))
        title = "Global {} is group {}, local {}, index {}".format(*ids, at.local_index)
        lines += [click.style(title, bold=True), *formulas(grid, at), ""]
    lines += [f"{problem.kind}: {problem.message}" for problem in result.problems]
    if result.ok:
        verdict = click.style("OK", fg="green", bold=True)
        lines.append(
            f"{verdict}: each invocation ran once, with the right IDs, on {result.renderer}"
        )
        lines += [printable(f"Saved {plot}")] if plot else []
    else:
        verdict = click.style("FAILED", fg="red", bold=True)
        lines.append(f"{verdict}: {result.mismatches:,} mismatches on {result.renderer}")
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)
