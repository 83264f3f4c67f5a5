"""Loads, stores and atomics on images, and `texelFetch`."""

from __future__ import annotations

from ..language import builtins, types
from ..language import syntax as s
from ..language.resolve import chain_of
from ..language.types import Type
from . import words
from .places import Place, Places, sequence
from .plan import ATOMIC, READ, WRITE, Plan, Site


def is_texel_access(node: s.Call) -> bool:
    name, count = node.built_in, len(node.arguments)
    if name == "imageStore" or name.startswith("imageAtomic"):
        return count > 2
    return name in ("imageLoad", "texelFetch", "texelFetchOffset") and count > 1


def number_parameter(name: str) -> str:
    """A function that takes an image also takes its region's number, under this name."""
    return f"glc_region_of{len(name)}{name}"


def region_number(places: Places, image: Place) -> str:
    symbol, plan = image.symbol, places.plan
    if symbol and symbol.is_parameter:
        kind, terms = symbol.type, [number_parameter(symbol.name)]
        for index in image.taken:
            kind = kind.element or kind
            terms.append(f"{index} * {words.scalar_count(kind)}u")
        return " + ".join(terms)
    is_uniform = symbol and symbol.storage == "uniform" and symbol.type.is_image
    if not (is_uniform and symbol and not symbol.block) and "race" in plan.variant.checks:
        plan.note("for races on an image that is no plain uniform", chain_of(image.node)[0].at)
    return places.region_number(image)


def _widened(text: str, count: int, fill: int) -> str:
    return f"ivec3({text}{f', {fill}' * (3 - count)})"


def _size(plan: Plan, kind: Type, image: str, level: list[str]) -> str:
    function = "imageSize" if kind.is_image else "textureSize"
    if function in plan.program.variables:  # A variable hides it, so call it from further up.
        qualifiers = "coherent volatile readonly writeonly" * kind.is_image
        result, function = types.vector("int", builtins.axes(kind)).name, f"glc_{function}"
        plan.helpers.add(
            f"{result} {function}({qualifiers} {kind.name} i{', int l' * len(level)}) "
            f"{{ return {function[4:]}(i{', l' * len(level)}); }}"
        )
    return f"{function}({', '.join([image, *level])})"


def texel_access(places: Places, node: s.Call) -> str | None:
    """None where the call is left as it is. Drivers make an access outside an image harmless."""
    plan, name, kind = places.plan, node.at.text, node.arguments[0].type
    count = builtins.axes(kind)
    if not count or "MS" in kind.name or name == "texelFetchOffset":
        plan.note(f"for faults in {name}()", node.at)
        return None
    access = WRITE if name == "imageStore" else ATOMIC if "Atomic" in name else READ
    image = places.place(node.arguments[0], READ)
    is_cube = "Cube" in kind.name
    coordinate = types.vector("int", 3 if is_cube else count)
    texel = builtins.result_type("imageLoad", [kind])
    operand = types.INT if access == READ else texel if access == WRITE else node.type
    steps, names = [*image.setup], []
    for position, argument in enumerate(node.arguments[1:]):
        wanted = operand if position else coordinate
        names.append(places.temporary(wanted, node.at))
        steps.append(f"{names[-1]} = {wanted.name}({places.rewrite(argument)})")
    size = _size(plan, kind, image.text, level=names[1:] if name == "texelFetch" else [])
    size = _widened(size, count, 1) + " * ivec3(1, 1, 6)" * is_cube
    at = _widened(names[0], coordinate.length or 1, 0)

    def site(check: str) -> int:
        label = image.name.replace("{}", "...")
        resource = image.symbol.name if image.symbol and not image.symbol.is_parameter else ""
        return plan.add(Site(check, node.at, node.at, access, label, kind, resource=resource))

    inside = places.temporary(types.BOOL, node.at)
    steps.append(f"{inside} = glc_texel({site('out-of-bounds')}u, {at}, {size}) && {image.inside}")
    if access != READ and words.holds_floats(operand) and (nan := site("nan")):
        found = words.any_nan(names[-1], operand)
        steps.append(f"glc_nan({nan}u, {inside} && ({found}), uvec3({at}))")
    has_shadows = kind.is_image and any(r.storage == "image" for r in plan.regions.values())
    if has_shadows and (number := region_number(places, image)) != "0u" and (race := site("race")):
        value = words.fingerprint(words.words(names[1], texel)) if access == WRITE else "0u"
        cell = f"glc_texel_number({at}, {size})"
        steps.append(f"glc_device({race}u, 1u, {access}u, {inside}, {number}, {cell}, {value})")
    return sequence(*steps, f"{name}({', '.join([image.text, *names])})")
