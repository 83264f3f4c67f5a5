"""Expressions, rewritten as text with their checks inside."""

from __future__ import annotations

from ..._glsl.usage import DEBUG_CALLS
from .. import printf
from ..language import builtins
from ..language import syntax as s
from ..language.resolve import chain_of
from ..language.types import UINT, UNKNOWN, VOID
from . import images, words
from .places import Place, Places, sequence
from .plan import ATOMIC, READ, WRITE, Plan, Site


def fence_bits(name: str) -> int:
    return (name in builtins.BUFFER_FENCES) + 2 * (name in builtins.IMAGE_FENCES)


class Expressions:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.places = Places(plan, self.text)
        program, checks = plan.program, plan.variant.checks
        self.watches_barriers = "barrier" in plan.reached and bool(checks)
        #: The functions that reach a barrier. They take the path to their call as a parameter.
        self.synchronizing = {
            name
            for name in program.defined & plan.reached
            if self.watches_barriers and "barrier" in program.reached_from({name})
        }
        #: A hash of the calls and loop trips that lead to the current statement.
        self.path = "0u"
        self.in_loop = False

    def text(self, node: s.Expression, is_used: bool = True) -> str:
        match node:
            case s.Number():
                return node.at.text
            case s.Name() if node.symbol is None or node.symbol.storage == "private":
                return node.at.text
            case s.Name() | s.Index() | s.Field():
                place = self.places.place(node, READ, in_line=node.type.is_opaque)
                marks = self.places.marks(place, READ, reads=True)
                return sequence(*place.setup, *marks, place.text)
            case s.Chain():
                first, *rest = map(self.text, node.operands)
                pairs = zip(node.operators, rest, strict=True)
                return f"({first}{''.join(f' {operator} {right}' for operator, right in pairs)})"
            case s.Call():
                return self.call(node, is_used)
            case s.Assignment():
                return self.assignment(node)
            case s.Step():
                return self.step(node)
            case s.Unary():
                return f"({node.at.text} {self.text(node.operand)})"
            case s.Choice():
                parts = map(self.text, (node.condition, node.if_true, node.if_false))
                return "({} ? {} : {})".format(*parts)
            case s.Length():
                return f"{self.places.place(node.base, READ, in_line=True).text}.length()"
            case s.Braces():
                return f"{{{', '.join(map(self.list_item, node.items))}}}"
        raise node.at.error("a string can only be the first argument of printf")

    def list_item(self, node: s.Expression) -> str:
        """In braces, NVIDIA takes the parts of a comma expression for items, brackets or not."""
        text = self.text(node)
        if isinstance(node, s.Braces) or "glc_" not in text or not node.type.spelling:
            return text
        return f"({self.places.temporary(node.type, node.at)} = {text})"

    def assignment(self, node: s.Assignment) -> str:
        places, operator = self.places, node.at.text
        access = WRITE if operator == "=" else READ | WRITE
        place = places.place(node.target, access)
        source = self.text(node.source)
        if places.is_plain(place):
            return f"({place.text} {operator} {source})"
        steps, value = place.setup, places.temporary(node.type, node.at)
        if operator != "=":
            if not node.source.is_pure and node.source.type.spelling:  # It may change the target.
                held = places.temporary(node.source.type, node.at)
                steps, source = [*steps, f"{held} = {source}"], held
            steps = [*steps, f"{value} = {place.text}"]
        return sequence(*steps, f"{value} {operator} {source}", *places.store(place, value, access))

    def step(self, node: s.Step) -> str:
        places, operator = self.places, node.at.text
        place = places.place(node.target, READ | WRITE)
        if places.is_plain(place):
            return f"({place.text}{operator})" if node.is_postfix else f"({operator}{place.text})"
        value, result = (places.temporary(node.type, node.at) for _ in range(2))
        change = f"{value}{operator}" if node.is_postfix else f"{operator}{value}"
        steps = [*place.setup, f"{value} = {place.text}", f"{result} = {change}"]
        return sequence(*steps, *places.store(place, value, READ | WRITE), result)

    def call(self, node: s.Call, is_used: bool) -> str:
        name, checks = node.built_in, self.plan.variant.checks
        if node.function or name in builtins.OUTPUTS:
            return self.call_with_outputs(node)
        if name in DEBUG_CALLS and name not in self.plan.program.defined:
            return self.assertion(node) if name == "assert" else self.printf(node)
        if name == "barrier" and self.watches_barriers:
            site = Site(
                "barrier-divergence", node.at, node.at, origin="loop" if self.in_loop else ""
            )
            return f"glc_barrier({self.plan.add(site)}u, {self.path})"
        if fence_bits(name) and self.watches_barriers:
            return f"(glc_fences |= {fence_bits(name)}u, {name}())"
        if checks and len(node.arguments) > 1 and builtins.ATOMIC.fullmatch(name):
            return self.atomic(node, is_used)
        if (
            checks
            and images.is_texel_access(node)
            and (text := images.texel_access(self.places, node))
        ):
            return text
        if checks and name and not builtins.is_known(name):
            return self.unknown_call(node)
        dimensions = "".join(f"[{self.text(size) if size else ''}]" for size in node.dimensions)
        return f"{node.at.text}{dimensions}({', '.join(map(self.text, node.arguments))})"

    def unknown_call(self, node: s.Call) -> str:
        """An extension's function may write to an argument, which must then stay an l-value."""
        texts = []
        for argument in node.arguments:
            root = chain_of(argument)[0]
            if not isinstance(root, s.Name):
                texts.append(self.text(argument))
                continue
            texts.append(self.places.place(argument, READ, in_line=True).text)
            if root.symbol and (root.symbol.storage in ("buffer", "shared") or root.type.is_image):
                self.plan.note(f"for what {node.at.text}() does to '{root.at.text}'", node.at)
        return f"{node.at.text}({', '.join(texts)})"

    def atomic(self, node: s.Call, is_used: bool) -> str:
        places = self.places
        place = places.place(node.arguments[0], ATOMIC)
        steps, operands = [*place.setup], []
        for argument in node.arguments[1:]:
            operands.append(places.temporary(node.type, node.at))
            steps.append(f"{operands[-1]} = {node.type.name}({self.text(argument)})")
        steps += places.nan_check(place, operands[-1])
        steps += places.marks(place, ATOMIC, reads=is_used or node.at.text != "atomicExchange")
        action = f"{node.at.text}({', '.join([place.text, *operands])})"
        return sequence(*steps, place.guarded(action, f"{node.type.name}(0)"))

    def call_with_outputs(self, node: s.Call) -> str:
        """Copy `out` and `inout` arguments in and out, as GLSL does, but through the checks."""
        places, name = self.places, node.at.text
        if node.function:
            modes = [READ * p.is_read | WRITE * p.is_written for p in node.function.parameters]
            kinds = [parameter.type for parameter in node.function.parameters]
        else:
            kinds = [argument.type for argument in node.arguments]
            modes = [WRITE if i in builtins.OUTPUTS[name] else READ for i in range(len(kinds))]
        targets: dict[int, Place] = {
            position: places.place(argument, mode)
            for position, (argument, mode) in enumerate(zip(node.arguments, modes, strict=True))
            if mode & WRITE or (argument.type.is_image and kinds[position].is_image)
        }
        needs_order = any(not places.is_plain(place) for place in targets.values()) and not all(
            argument.is_pure for argument in node.arguments
        )
        before: list[str] = []
        texts: list[str] = []
        after: list[str] = []
        for position, (argument, kind) in enumerate(zip(node.arguments, kinds, strict=True)):
            place = targets.get(position)
            text = place.text if place else self.text(argument)
            before += place.setup if place else []
            if kind.is_image:
                text += f", {images.region_number(places, place) if place else '0u'}"
            elif place and not places.is_plain(place):
                text = places.temporary(argument.type, node.at)
                if modes[position] & READ:
                    before += [*places.marks(place, READ, reads=True), f"{text} = {place.text}"]
                after += places.store(place, text, WRITE)
            elif needs_order and not place and kind.spelling and not kind.is_opaque:
                before.append(f"{(held := places.temporary(kind, node.at))} = {text}")
                text = held
            texts.append(text)
        if node.function and name in self.synchronizing:
            texts.append(f"glc_mix({self.path}, {self.plan.add(Site('call', node.at, node.at))}u)")
        call = f"{name}({', '.join(texts)})"
        if not after:
            return sequence(*before, call)
        if node.type is VOID:
            return sequence(*before, call, *after, "glc_nothing()")
        result = places.temporary(node.type, node.at)
        return sequence(*before, f"{result} = {call}", *after, result)

    def assertion(self, node: s.Call) -> str:
        given = node.arguments
        if len(given) != 1 or given[0].type.kind not in ("scalar", "unknown"):
            is_vector = len(given) == 1 and given[0].type.kind == "vector"
            hint = "use all(...) or any(...)" if is_vector else "write assert(i < n)"
            raise node.at.error("assert takes one condition", hint)
        site = self.plan.add(Site("assert", node.at, node.at))
        return f"glc_assert({site}u, bool({self.text(given[0])}))"

    def printf(self, node: s.Call) -> str:
        if not (node.arguments and isinstance(string := node.arguments[0], s.String)):
            raise node.at.error(f"{node.at.text} takes a string first", 'write printf("%d", i)')
        given = node.arguments[1:]
        format = printf.parse(string, given)
        site = self.plan.add(Site("printf", node.at, node.at, format=format))
        steps, values = [], []
        for argument, kind in zip(given, format.types, strict=True):
            held, text = self.places.temporary(kind, node.at), self.text(argument)
            steps.append(f"{held} = {f'{kind.name}({text})' if argument.type is UNKNOWN else text}")
            values += words.words(held, kind)
        line = self.places.temporary(UINT, node.at)
        puts = [f"glc_put({line}, {position}u, {word})" for position, word in enumerate(values)]
        return sequence(*steps, f"{line} = glc_print({site}u)", *puts, "0")
