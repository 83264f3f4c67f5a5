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
    if image.region is None:
        plan.note("for faults on an image that is no plain uniform", chain_of(image.node)[0].at)
    return places.region_number(image)


def _widened(text: str, count: int, fill: int) -> str:
    return f"ivec3({text}{f', {fill}' * (3 - count)})"


def _texture_size(plan: Plan, kind: Type, sampler: str, level: list[str]) -> str:
    function, count = "textureSize", builtins.axes(kind)
    if function in plan.program.variables:  # A variable hides it, so call it from further up.
        function = "glc_texture_size"
        plan.helpers.add(
            f"{types.vector('int', count).name} {function}({kind.name} s{', int l' * len(level)}) "
            f"{{ return textureSize(s{', l' * len(level)}); }}"
        )
    return _widened(f"{function}({', '.join([sampler, *level])})", count, 1)


def texel_access(places: Places, node: s.Call) -> str | None:
    """None where the call is left as it is. Drivers make an access outside an image harmless."""
    plan, name, kind = places.plan, node.at.text, node.arguments[0].type
    count = builtins.axes(kind)
    if not count or "MS" in kind.name or name == "texelFetchOffset":
        plan.note(f"for faults in {name}()", node.at)
        return None
    access = WRITE if name == "imageStore" else ATOMIC if "Atomic" in name else READ
    image = places.place(node.arguments[0], READ)
    coordinate = types.vector("int", 3 if "Cube" in kind.name else count)
    texel = builtins.result_type("imageLoad", [kind])
    operand = types.INT if access == READ else texel if access == WRITE else node.type
    steps, names = [*image.setup], []
    for position, argument in enumerate(node.arguments[1:]):
        wanted = operand if position else coordinate
        names.append(places.temporary(wanted, node.at))
        steps.append(f"{names[-1]} = {wanted.name}({places.rewrite(argument)})")
    # Not imageSize(), which a variable may hide and NVIDIA refuses for some parameters.
    number = region_number(places, image) if kind.is_image else "0u"
    if not kind.is_image:
        size = _texture_size(plan, kind, image.text, level=names[1:])
    elif number != "0u":
        size = f"ivec3(glc_extents[{number}])"
    else:
        return sequence(*steps, f"{name}({', '.join([image.text, *names])})")
    at = _widened(names[0], coordinate.length or 1, 0)

    def site(check: str) -> int:
        label = image.name.replace("{}", "...")
        return plan.add(Site(check, node.at, node.at, access, label, kind))

    inside = places.temporary(types.BOOL, node.at)
    steps.append(f"{inside} = glc_texel({site('out-of-bounds')}u, {at}, {size}) && {image.inside}")
    if access != READ and words.holds_floats(operand) and (nan := site("nan")):
        found = words.any_nan(names[-1], operand)
        steps.append(f"glc_nan({nan}u, {inside} && ({found}), uvec3({at}))")
    shadows = [image.region] if image.region else plan.regions.values()
    can_race = kind.is_image and any(r.storage == "image" and r.has_shadow for r in shadows)
    if can_race and (race := site("race")):
        value = words.fingerprint(words.words(names[1], texel)) if access == WRITE else "0u"
        cell = f"glc_texel_number({at}, {size})"
        steps.append(f"glc_device({race}u, 1u, {access}u, {inside}, {number}, {cell}, {value})")
    return sequence(*steps, f"{name}({', '.join([image.text, *names])})")
