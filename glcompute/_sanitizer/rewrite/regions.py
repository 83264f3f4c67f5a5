"""Which memory can race, and how it divides into cells, each with its own shadow words.

A value is split only where the shader selects a part of it, so a `vec4[]` that is always used whole
has one cell an element. Cells are counted, not addressed: a driver's padding plays no part.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

from ..._glsl.swizzles import components
from ..language import syntax as s
from ..language.resolve import Mode, Program, chain_of
from ..language.types import Type

#: The way to a part: a field's position, or `ANY` for an element or component.
Path = tuple[int, ...]
ANY = -1


def _children(kind: Type, path: Path) -> list[tuple[Type, Path]]:
    return [(part, (*path, position)) for position, part in enumerate(kind.fields.values())]


def is_whole_swizzle(of: Type, swizzle: str) -> bool:
    return of.kind == "scalar" or components(swizzle) == list(range(of.length or 0))


@dataclass(eq=False)
class Region:
    """A shared variable, a storage block or an image; or an array of blocks or images."""

    #: The driver's name for it.
    name: str
    storage: Literal["shared", "buffer", "image"]
    #: Of one block or image.
    type: Type
    #: How the shader's own code starts to name it. Empty for a block with no instance name.
    label: str
    dimensions: tuple[int, ...] = ()
    #: Each instance has a number of its own, from this one on.
    number: int = 0
    #: For shared memory, where it starts among a group's cells.
    first_cell: int = 0
    #: An image that cannot race has a number all the same, by which its size is looked up.
    has_shadow: bool = True
    split: set[Path] = field(default_factory=set)
    #: The positions of the block's members that can race.
    members: set[int] = field(default_factory=set)

    def instances(self) -> list[str]:
        """The subscripts of each instance: just "" unless it is an array."""
        ranges = map(range, self.dimensions)
        return ["".join(f"[{index}]" for index in indices) for indices in product(*ranges)]

    def _is_split(self, kind: Type, path: Path) -> bool:
        return path in self.split and kind.kind != "scalar"

    def cells(self, kind: Type, path: Path = (), unsized: int = 0) -> int:
        if not self._is_split(kind, path):
            return 1
        if kind.element:
            return (kind.length or unsized) * self.cells(kind.element, (*path, ANY))
        return sum(self.cells(part, inner, unsized) for part, inner in _children(kind, path))

    def offset(self, struct: Type, path: Path, position: int) -> int:
        return sum(self.cells(*child) for child in _children(struct, path)[:position])

    def leaves(self, kind: Type, path: Path) -> Iterator[tuple[str, Type]]:
        """For each cell of a value, the text that selects it and its type."""
        if not self._is_split(kind, path):
            yield "", kind
            return
        for position, (selector, part) in enumerate(kind.parts()):
            for rest, leaf in self.leaves(part, (*path, ANY if kind.element else position)):
                yield selector + rest, leaf

    def describe(self, number: int, cell: int) -> str:
        """The name of a cell, such as `particles[3].position.x`."""
        text = self.label + self.instances()[number - self.number]
        kind, path, cell = self.type, Path(), cell - self.first_cell
        while self._is_split(kind, path):
            if kind.element:
                path = (*path, ANY)
                index, cell = divmod(cell, self.cells(kind.element, path))
                text += kind.parts()[index][0] if kind.kind == "vector" else f"[{index}]"
                kind = kind.element
            else:
                starts = [self.offset(kind, path, i) for i in range(len(kind.fields))]
                position = sum(start <= cell for start in starts) - 1
                selector, kind = kind.parts()[position]
                text, path, cell = text + selector, (*path, position), cell - starts[position]
        return text.removeprefix(".")


def _dimensions(kind: Type) -> tuple[int, ...]:
    if kind.kind != "array" or kind.element is None:
        return ()
    return (kind.length or 0, *_dimensions(kind.element))


def _is_measurable(kind: Type, may_be_unsized: bool = False) -> bool:
    if kind.kind == "array" and kind.element:
        return (may_be_unsized or bool(kind.length)) and _is_measurable(kind.element)
    parts = list(kind.fields.values())
    return kind.kind != "unknown" and all(
        _is_measurable(part, may_be_unsized and position == len(parts) - 1)
        for position, part in enumerate(parts)
    )


def key_of(symbol: s.Symbol) -> str:
    # A block's name may also be a variable's.
    return f"{symbol.block[0]} block" if symbol.block else symbol.name


def path_of(symbol: s.Symbol, steps: Sequence[s.Index | s.Field]) -> Path:
    path: list[int] = []
    if symbol.block and not symbol.is_instance:
        path.append(list(symbol.block[1].fields).index(symbol.name))
    for step in steps[len(_dimensions(symbol.type)) * symbol.is_instance :]:
        base = step.base.type
        if isinstance(step, s.Field) and base.fields:
            path.append(list(base.fields).index(step.last.text))
        elif isinstance(step, s.Index) or not is_whole_swizzle(base, step.last.text):
            path.append(ANY)
            if base.kind == "vector":
                break
    return tuple(path)


def _region_for(symbol: s.Symbol) -> Region | None:
    if symbol.storage == "shared":
        return Region(symbol.name, "shared", symbol.type, symbol.name)
    if symbol.storage == "buffer" and symbol.block:
        name, struct = symbol.block
        if symbol.is_instance:
            return Region(name, "buffer", struct, symbol.name, _dimensions(symbol.type))
        return Region(name, "buffer", struct, "")
    if symbol.type.is_image and not symbol.block:
        inner = symbol.type.innermost
        return Region(symbol.name, "image", inner, symbol.name, _dimensions(symbol.type))
    return None


def _can_race(modes: set[Mode]) -> bool:
    return "write" in modes or modes == {"read", "atomic"}


def find_regions(
    program: Program,
    reached: set[str],
    checks: frozenset[str],
    aliases: frozenset[frozenset[str]],
    notes: list[str],
) -> dict[str, Region]:
    """The regions that `checks` need, by `key_of`. `aliases` names those that are one memory."""
    candidates = {key_of(x): region for x in program.globals if (region := _region_for(x))}
    modes: dict[str, dict[Path, set[Mode]]] = defaultdict(lambda: defaultdict(set))
    for names in aliases:
        first, *others = (key for key, region in candidates.items() if region.name in names)
        for key in others:
            candidates[key].split, modes[key] = candidates[first].split, modes[first]
            one, other = (list(candidates[k].type.fields.values()) for k in (first, key))
            if one != other and len(one) == 1:  # Such as `float[]` and `vec4[]`.
                candidates[key].split.update([(), (0,), (0, ANY)])
    for function, node, mode in program.accesses:
        root, steps = chain_of(node)
        if function in reached and isinstance(root, s.Name) and root.symbol:
            key, path = key_of(root.symbol), path_of(root.symbol, steps)
            candidates[key].split.update(path[:depth] for depth in range(len(path)))
            modes[key][path[:1]].add(mode)
    writes_images = any(name.startswith(("imageStore", "imageAtomic")) for name in reached)
    writable = {symbol.name for symbol in program.globals if not symbol.is_readonly}.union(*aliases)
    regions: dict[str, Region] = {}
    number, shared_cells = 1, 0
    for key, region in candidates.items():
        if region.storage == "buffer":
            region.members = {path[0] for path, used in modes[key].items() if _can_race(used)}
            needed = bool(region.members) and "race" in checks
        elif region.storage == "image":
            region.has_shadow = writes_images and key in writable and "race" in checks
            needed = True
        else:
            needed = bool(modes[key] and checks & {"race", "uninitialized"})
        if not needed:
            continue
        if 0 in region.dimensions or not _is_measurable(region.type, region.storage == "buffer"):
            notes.append(
                f"for faults on '{region.label or region.name}', whose size it cannot tell"
            )
            continue
        regions[key], region.number = region, number
        number += math.prod(region.dimensions)
        if region.storage == "shared":
            region.first_cell = shared_cells
            shared_cells += region.cells(region.type)
    return regions
