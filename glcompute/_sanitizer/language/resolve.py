"""Gives each name its symbol and each expression its type, and notes what the shader uses."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from ..._glsl.swizzles import components
from ..._model.errors import did_you_mean
from ..._model.ndrange import Triple
from . import builtins, constants, types
from . import syntax as s
from .types import UNKNOWN, Type

Mode = Literal["read", "write", "atomic"]
_STORAGES: tuple[s.Storage, ...] = ("buffer", "shared", "uniform")


def chain_of(node: s.Expression) -> tuple[s.Expression, list[s.Index | s.Field]]:
    """What `a[i].b[j]` starts from, and its selections in order."""
    steps: list[s.Index | s.Field] = []
    while isinstance(node, s.Index | s.Field):
        steps.append(node)
        node = node.base
    return node, steps[::-1]


@dataclass
class Program:
    items: list[s.Statement]
    globals: list[s.Symbol] = field(default_factory=list)
    #: The names that each function calls. Global initializers count as `main`.
    calls: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    #: Each function's accesses to buffers and shared memory.
    accesses: list[tuple[str, s.Expression, Mode]] = field(default_factory=list)
    defined: set[str] = field(default_factory=set)
    #: The names of all variables, in whatever scope.
    variables: set[str] = field(default_factory=set)

    def reached_from(self, names: set[str]) -> set[str]:
        found, pending = set(names), list(names)
        while pending:
            pending += (new := self.calls.get(pending.pop(), set()) - found)
            found |= new
        return found


class _Resolver:
    def __init__(self, program: Program, local_size: Triple) -> None:
        self.program = program
        size = s.Symbol("", types.vector("uint", 3), is_constant=True, value=local_size)
        self.names: ChainMap[str, s.Symbol | Type] = ChainMap({"gl_WorkGroupSize": size})
        self.overloads: dict[str, list[s.Function]] = defaultdict(list)
        self.current = "main"
        self.loops: list[s.Loop] = []

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.names = self.names.new_child()
        yield
        self.names = self.names.parents

    def with_dimensions(self, element: Type, dimensions: Sequence[s.Expression | None]) -> Type:
        for dimension in reversed(dimensions):
            length = self.expression(dimension).value if dimension else None
            element = types.array(element, length if isinstance(length, int) else None)
        return element

    def named_type(self, name: str) -> Type | None:
        found = self.names.get(name)
        return found if isinstance(found, Type) else types.built_in(name)

    def type_of(self, declared: s.TypeName) -> Type:
        name = declared.at.text
        if declared.members is None:
            return self.with_dimensions(self.named_type(name) or UNKNOWN, declared.dimensions)
        fields = {}
        for member in declared.members:
            base = self.type_of(member.type_name)
            for declarator in member.declarators:
                fields[declarator.tokens[0].text] = self.with_dimensions(
                    base, declarator.dimensions
                )
        is_nameless = declared.is_block or name == "struct"
        struct = Type("struct", "" if is_nameless else name, fields=fields)
        if not is_nameless:
            self.names[name] = struct
        return self.with_dimensions(struct, declared.dimensions)

    def declare(self, node: s.Declare) -> None:
        base = self.type_of(node.type_name)
        stated = [word for word in _STORAGES if word in node.qualifiers]
        storage: s.Storage = stated[0] if stated else "private"
        block = (node.type_name.at.text, base) if node.type_name.is_block else None
        if storage == "buffer" and not block:
            raise s.Unsupported(node.at, "a buffer variable outside a block")
        if block and not node.declarators:
            for name, kind in base.fields.items():
                self.add(s.Symbol(name, kind, storage, block))
        for declarator in node.declarators:
            kind = self.with_dimensions(base, declarator.dimensions)
            symbol = s.Symbol(declarator.tokens[0].text, kind, storage, block, bool(block))
            symbol.is_readonly = "readonly" in node.qualifiers
            if source := declarator.initializer:
                self.expression(source)
                symbol.type = _sized_like(kind, source.type)
                if "const" in node.qualifiers and source.is_constant:
                    symbol.is_constant = True
                    symbol.value = constants.converted(source.value, symbol.type)
            declarator.symbol = self.add(symbol)

    def add(self, symbol: s.Symbol) -> s.Symbol:
        self.names[symbol.name] = symbol
        self.program.variables.add(symbol.name)
        if len(self.names.maps) == 1:
            self.program.globals.append(symbol)
        return symbol

    def function(self, node: s.Function) -> None:
        node.type = self.type_of(node.type_name)
        for parameter in node.parameters:
            parameter.type = self.type_of(parameter.type_name)
        self.overloads[node.at.text].append(node)
        self.program.defined.add(node.at.text)
        if node.body:
            self.current = node.at.text
            with self.scope():
                for parameter in node.parameters:
                    self.add(s.Symbol(parameter.name, parameter.type, is_parameter=True))
                self.statement(node.body)
            self.current = "main"

    def statement(self, node: s.Statement | s.Expression | None) -> None:
        match node:
            case s.Evaluate():
                self.expression(node.expression)
            case s.Declare():
                self.declare(node)
            case s.Block():
                with self.scope():
                    for inner in node.statements:
                        self.statement(inner)
            case s.If():
                for condition, body in [*node.branches, (None, node.otherwise)]:
                    with self.scope():
                        self.statement(condition)
                        self.statement(body)
            case s.Loop():
                self.loops.append(node)
                with self.scope():
                    for part in (node.start, node.condition, node.step, node.body):
                        self.statement(part)
                self.loops.pop()
            case s.Switch():
                self.expression(node.selector)
                self.statement(node.body)
            case s.Return():
                self.statement(node.value)
            case s.Function():
                self.function(node)
            case s.Expression():
                self.expression(node)

    def expression(self, node: s.Expression) -> s.Expression:
        self.infer(node)
        self.note(node, "read")
        return node

    def note(self, node: s.Expression, mode: Mode) -> None:
        root = node
        while isinstance(root, s.Index | s.Field):
            root = root.base
        if isinstance(root, s.Name) and root.symbol and root.symbol.storage in ("buffer", "shared"):
            self.program.accesses.append((self.current, node, mode))

    def infer(self, node: s.Expression) -> None:
        """Like `expression`, but the caller says whether the node is read or written."""
        parts: Sequence[s.Expression] = ()
        match node:
            case s.Name():
                self.name(node)
                return
            case s.Number():
                node.type, node.value = constants.literal(node.at.text)
            case s.Chain():
                parts = [self.expression(operand) for operand in node.operands]
                node.type, node.value = parts[0].type, parts[0].value
                for operator, right in zip(node.operators, parts[1:], strict=True):
                    node.type = types.of_operator(operator, node.type, right.type)
                    node.value = constants.applied(operator, (node.value, right.value), node.type)
            case s.Index():
                self.infer(node.base)
                parts = node.base, self.expression(node.index)
                node.type = node.base.type.element or UNKNOWN
                whole, index = node.base.value, node.index.value
                if isinstance(whole, tuple) and isinstance(index, int) and 0 <= index < len(whole):
                    node.value = whole[index]
            case s.Field():
                self.infer(node.base)
                parts = (node.base,)
                _select(node)
            case s.Call():
                self.call(node)
                return
            case s.Assignment() | s.Step():
                self.infer(node.target)
                self.note(node.target, "write")
                if isinstance(node, s.Assignment):
                    self.expression(node.source)
                node.type, node.is_pure = node.target.type, False
                return
            case s.Unary():
                parts = (self.expression(node.operand),)
                node.type = node.operand.type
                node.value = constants.applied(node.at.text, (node.operand.value,), node.type)
            case s.Choice():
                parts = [self.expression(x) for x in (node.condition, node.if_true, node.if_false)]
                node.type = types.common(node.if_true.type, node.if_false.type)
                if node.condition.value is not None:
                    chosen = node.if_true if node.condition.value else node.if_false
                    node.value = constants.converted(chosen.value, node.type)
            case s.Length():
                self.infer(node.base)
                node.type, node.value = types.INT, node.base.type.length
                root = chain_of(node.base)[0]
                in_buffer = isinstance(root, s.Name) and root.symbol and root.symbol.block
                node.is_constant = node.value is not None or not in_buffer
                return
            case s.Braces():
                parts = [self.expression(item) for item in node.items]
                node.type = types.array(parts[0].type, len(parts))
                node.value = constants.joined([part.value for part in parts])
        node.is_constant = all(part.is_constant for part in parts)
        node.is_pure = all(part.is_pure for part in parts)
        if not node.is_constant:
            node.value = None

    def name(self, node: s.Name) -> None:
        symbol = self.names.get(node.at.text)
        if isinstance(symbol, s.Symbol):
            node.symbol, node.type = symbol, symbol.type
            node.is_constant, node.value = symbol.is_constant, symbol.value
        else:
            node.type = builtins.variable_type(node.at.text)
            node.is_constant = node.at.text.startswith(("gl_Max", "gl_Min"))

    def call(self, node: s.Call) -> None:
        name, arguments = node.at.text, node.arguments
        for argument in arguments:
            self.infer(argument)
        given = [argument.type for argument in arguments]
        values = [argument.value for argument in arguments]
        modes: dict[int, Mode] = {}
        if constructed := self.named_type(name):
            node.is_constructor = True
            node.type = self.with_dimensions(constructed, node.dimensions)
            if node.dimensions and given:
                node.type = _sized_like(node.type, types.array(given[0], len(given)))
            node.value = constants.constructed(node.type, values)
        elif function := self.overload(name, given):
            node.function, node.type, node.is_pure = function, function.type, False
            modes = {i: "write" for i, p in enumerate(function.parameters) if p.is_written}
        else:
            node.type, node.is_pure = builtins.result_type(name, given), builtins.is_pure(name)
            node.value = constants.applied(name, values, node.type)
            modes = dict.fromkeys(builtins.OUTPUTS.get(name, ()), "write")
            if builtins.ATOMIC.fullmatch(name):
                modes = {0: "atomic"}
        for position, argument in enumerate(arguments):
            self.note(argument, modes.get(position, "read"))
        if not node.is_constructor:
            for calls in (self.program.calls[self.current], *(loop.calls for loop in self.loops)):
                calls.add(name)
        node.is_constant = (
            node.is_pure and bool(arguments) and all(a.is_constant for a in arguments)
        )
        node.is_pure = node.is_pure and all(argument.is_pure for argument in arguments)

    def overload(self, name: str, given: Sequence[Type]) -> s.Function | None:
        """The user's function that fits best, unless a built-in of that name fits instead."""
        fitting = []
        candidates = [f for f in self.overloads.get(name, ()) if len(f.parameters) == len(given)]
        for function in candidates:
            costs = [
                types.conversion_cost(*((kind, p.type) if p.is_read else (p.type, kind)))
                for kind, p in zip(given, function.parameters, strict=True)
            ]
            if None not in costs:
                fitting.append((sum(cost or 0 for cost in costs), function))
        cost, best = min(fitting, key=lambda pair: pair[0], default=(1, None))
        if builtins.is_known(name):
            is_numeric = all(kind.scalar or kind.is_opaque for kind in given)
            has_outputs = best and any(parameter.is_written for parameter in best.parameters)
            return None if cost and is_numeric and not has_outputs else best
        return best or next(iter(candidates), None)


def _sized_like(declared: Type, given: Type) -> Type:
    """Fill in the lengths that `T name[] = ...` leaves out."""
    if declared.kind == "array" and declared.element and given.element:
        element = _sized_like(declared.element, given.element)
        return types.array(element, declared.length or given.length)
    return declared


def _select(node: s.Field) -> None:
    base, name = node.base, node.last.text
    if name in base.type.fields:
        node.type, positions = base.type.fields[name], [list(base.type.fields).index(name)]
    elif base.type.fields:
        raise node.last.error(
            f"there is no field '{name}'", did_you_mean(name, base.type.fields).strip()
        )
    else:
        node.type, positions = types.vector(base.type.scalar, len(name)), components(name)
    if isinstance(base.value, tuple) and max(positions) < len(base.value):
        picked = tuple(base.value[position] for position in positions)
        node.value = picked[0] if len(picked) == 1 else picked


def resolve(items: list[s.Statement], local_size: Triple) -> Program:
    resolver = _Resolver(Program(items), local_size)
    for item in items:
        resolver.statement(item)
    return resolver.program
