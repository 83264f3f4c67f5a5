"""A shader's parameters: names and shapes from its declarations, bytes from the driver."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from .._driver import reflection
from .._driver.program import ComputeProgram
from .._driver.reflection import Leaf
from .._driver.uniforms import can_be_uniform
from .._glsl.code import Code
from .._glsl.declarations import Declaration, Variable, integer_constants, integer_value
from .._glsl.reach import reaching_everything, struct_table
from .._glsl.usage import indexed_by_global_id
from .._model.formats import FORMATS, KINDS, OPAQUE_TYPE, Reads
from .._model.layout import Array, Field, Numeric, Struct, Type, overlaps
from .parameters.base import Group, Parameter
from .parameters.block import Block, Member
from .parameters.texture import ImageParameter, SamplerParameter
from .parameters.uniform import Uniform

_READS: dict[str, Reads] = {"": "float", "i": "int", "u": "uint"}
ATOMIC_COUNTERS = "atomic counters"


class _UnreflectedError(Exception):
    """The driver left out all or part of a variable, because the shader does not use it."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable


def _stem(name: str) -> str:
    return re.sub(r"(\[0\])+$", "", name)


def _block_of(element: str) -> str:
    return element.partition("[")[0]


class _Leaves:
    """The driver's entries for one block, or for the plain uniforms."""

    def __init__(self, leaves: Iterable[Leaf]) -> None:
        self.by_stem = {_stem(leaf.name): leaf for leaf in leaves}
        self.lengths: dict[str, int] = {}
        self.first_under: dict[str, Leaf] = {}
        for leaf in self.by_stem.values():
            self.first_under.setdefault(re.split(r"\[", leaf.name)[0], leaf)
            for index in re.finditer(r"\[(\d+)\]", leaf.name):
                array = leaf.name[: index.start()]
                self.lengths[array] = max(self.lengths.get(array, 0), int(index[1]) + 1)


class _Describer:
    def __init__(
        self,
        code: Code,
        declarations: list[Declaration],
        used: ComputeProgram | None,
        full: ComputeProgram,
    ) -> None:
        """`used` tells which resources a call needs, and `full` how they are laid out."""
        self.code, self.declarations, self.used, self.full = code, declarations, used, full
        self.structs = struct_table(declarations)
        self.constants = integer_constants(declarations)
        self.indexed = indexed_by_global_id(declarations)
        self.plain = _Leaves(leaf for leaf in full.uniforms if leaf.is_outside_blocks)
        self.active = {
            re.split(r"[.\[]", leaf.name)[0]
            for leaf in (used or full).uniforms
            if leaf.is_outside_blocks
        }
        self.in_buffers = reflection.leaves(full.context.gl, full.name, reflection.BUFFER_VARIABLE)

    def is_mentioned(self, name: str) -> bool:
        return self.code.names[name] > 1

    def is_used(self, name: str) -> bool:
        return self.is_mentioned(name) and (self.used is None or name in self.active)

    def parameters(self) -> Iterator[Parameter]:
        counters = []
        for declaration in self.declarations:
            if declaration.kind == "block" and (
                declaration.has("buffer") or declaration.has("uniform")
            ):
                yield self.block(declaration)
            for variable in declaration.variables if declaration.kind != "block" else ():
                if variable.type_name == "atomic_uint":
                    counters.append(variable)
                elif declaration.has("uniform"):
                    yield self.uniform(declaration, variable, variable.name.text, 0, variable)
        if counters:
            yield self.counters(counters)

    def length(self, variable: Variable, depth: int, reflected: int) -> int:
        stated = integer_value(variable.dimensions[depth], self.constants)
        if not reflected or stated not in (None, reflected):
            raise _UnreflectedError(variable)
        return reflected

    def laid_out(
        self, variable: Variable, leaves: _Leaves, name: str, depth: int = 0, top: bool = False
    ) -> tuple[Type, int]:
        """The type and offset of `name`. A storage block's `top` arrays list one element only."""
        dimensions = len(variable.dimensions) - depth
        numeric = Numeric.named(variable.type_name)
        if numeric and dimensions <= 1:
            leaf = leaves.by_stem.get(_stem(name))
            if leaf is None:
                raise _UnreflectedError(variable)
            if numeric.columns > 1 and leaves is not self.plain:
                numeric = replace(
                    numeric, matrix_stride=leaf.matrix_stride, row_major=bool(leaf.row_major)
                )
            if not dimensions:
                return numeric, leaf.offset
            length = None if top and not leaf.length else self.length(variable, depth, leaf.length)
            return Array(
                numeric, length, numeric.size if leaves is self.plain else leaf.stride
            ), leaf.offset
        if not dimensions:
            return self.struct(variable, leaves, name)
        element, offset = self.laid_out(variable, leaves, f"{name}[0]", depth + 1)
        if top:
            leaf = leaves.first_under[name]
            length = (
                self.length(variable, depth, leaf.top_level_length)
                if variable.dimensions[0] or leaf.top_level_length > 1
                else None
            )
            return Array(
                element, length, element.size if numeric else leaf.top_level_stride
            ), offset
        length = self.length(variable, depth, leaves.lengths.get(name, 0))
        stride = element.size
        if length > 1 and leaves is not self.plain:
            stride = self.laid_out(variable, leaves, f"{name}[1]", depth + 1)[1] - offset
        return Array(element, length, stride), offset

    def struct(self, variable: Variable, leaves: _Leaves, name: str) -> tuple[Type, int]:
        if variable.type_name not in self.structs:
            raise variable.name.error(
                f"glcompute cannot pass a value of type '{variable.type_name}'",
                "use scalars, vectors, matrices, and arrays and structs of them",
            )
        fields: list[Field] = []
        for member in self.structs[variable.type_name].fields:
            type, offset = self.laid_out(member, leaves, f"{name}.{member.name.text}")
            if leaves is self.plain:
                offset = fields[-1].offset + fields[-1].type.size if fields else 0
            fields.append(Field(member.name.text, offset, type))
        start = fields[0].offset
        return Struct(
            variable.type_name, tuple(replace(f, offset=f.offset - start) for f in fields)
        ), start

    def block(self, declaration: Declaration) -> Parameter:
        is_storage = declaration.has("buffer")
        full, used = self.full, self.used or self.full
        indices = full.storage_blocks if is_storage else full.uniform_blocks
        own = {name: i for name, i in indices.items() if _block_of(name) == declaration.name}
        active = used.storage_blocks if is_storage else used.uniform_blocks
        instance = declaration.variables[0] if declaration.variables else None
        candidates = self.in_buffers if is_storage else full.uniforms
        leaves = _Leaves(leaf for leaf in candidates if leaf.block_index in own.values())
        is_used = self.used is None or declaration.name in map(_block_of, active)
        is_used &= not instance or self.is_mentioned(instance.name.text)
        members = {}
        for variable in declaration.fields:
            name = variable.name.text
            reflected = f"{declaration.name}.{name}" if instance else name
            type, offset = self.laid_out(variable, leaves, reflected, top=is_storage)
            readonly = declaration.has("readonly") or "readonly" in variable.qualifiers
            written = f"{instance.name.text}.{name}" if instance else name
            axis = self.indexed.get(written) if isinstance(type, Array) else None
            required = is_used and self.is_mentioned(name)
            members[name] = Member(name, offset, type, is_storage and not readonly, required, axis)
        fields = tuple(Field(m.name, m.offset, m.type) for m in members.values())
        if overlaps(Struct(declaration.name, fields)):
            raise declaration.first.error(
                f"the driver lays out '{declaration.name}' so that its members overlap",
                "make it a buffer with layout(std430)",
            )
        last = max(members.values(), key=lambda member: member.offset)
        interface = reflection.STORAGE_BLOCK if is_storage else reflection.UNIFORM_BLOCK
        size = reflection.block_size(full.context.gl, full.name, interface, min(own.values()))
        if isinstance(last.type, Array) and last.type.length is None:
            size = last.offset
        alias = instance.name.text if instance else None

        def element(name: str, depth: int) -> Parameter:
            if not instance or depth == len(instance.dimensions):
                return Block(name, "buffer" if is_storage else "uniform", members, size, alias)
            count = next(
                i for i in itertools.count() if not any(n.startswith(f"{name}[{i}]") for n in own)
            )
            count = self.length(instance, depth, count)
            return Group(name, {i: element(f"{name}[{i}]", depth + 1) for i in range(count)})

        return element(declaration.name, 0)

    def holds_textures(self, variable: Variable) -> bool:
        if variable.type_name in self.structs:
            return any(map(self.holds_textures, self.structs[variable.type_name].fields))
        return bool(OPAQUE_TYPE.fullmatch(variable.type_name))

    def uniform(
        self, declaration: Declaration, variable: Variable, name: str, depth: int, root: Variable
    ) -> Parameter:
        used = self.is_used(root.name.text)
        if not self.holds_textures(variable):
            type, _ = self.laid_out(variable, self.plain, name)
            uniform = Uniform(name, type, used, self.full if root.initializer else None)
            if not all(can_be_uniform(leaf[1]) for leaf in uniform.leaves):
                raise variable.name.error(
                    f"a plain uniform cannot be a {type}", "put it in a block"
                )
            return uniform
        if depth < len(variable.dimensions):
            leaf = self.plain.by_stem.get(_stem(name))
            reflected = leaf.length if leaf and depth + 1 == len(variable.dimensions) else 0
            count = integer_value(variable.dimensions[depth], self.constants)
            count = count or reflected or self.plain.lengths.get(name, 1)
            elements = range(count)
            return Group(
                name,
                {
                    i: self.uniform(declaration, variable, f"{name}[{i}]", depth + 1, root)
                    for i in elements
                },
            )
        if variable.type_name in self.structs:
            fields = {field.name.text: field for field in self.structs[variable.type_name].fields}
            return Group(
                name,
                {
                    k: self.uniform(declaration, f, f"{name}.{k}", 0, root)
                    for k, f in fields.items()
                },
            )
        return self.texture(declaration, variable, name, used)

    def texture(
        self, declaration: Declaration, variable: Variable, name: str, used: bool
    ) -> Parameter:
        parts = OPAQUE_TYPE.fullmatch(variable.type_name)
        assert parts
        prefix, family, kind, shadow = parts.groups()
        if kind not in KINDS and used:
            raise variable.name.error(
                f"a {variable.type_name} holds what a multisampled render pass drew, and "
                "glcompute has no way to fill one",
                "declare it as a 2DArray, with one layer for each sample",
            )
        format = next((FORMATS[item] for item in declaration.layout if item in FORMATS), None)
        common = (name, used, variable.type_name, kind.replace("MS", ""), _READS[prefix])
        if family == "sampler":
            return SamplerParameter(*common, FORMATS["depth32f"] if shadow else None, False)
        return ImageParameter(*common, format, not declaration.has("readonly"))

    def counters(self, variables: list[Variable]) -> Parameter:
        """All counters share one buffer, in which GLSL packs them in order."""
        members: dict[str, Member] = {}
        offset = 0
        for variable in variables:
            name = variable.name.text
            type: Type = Numeric("uint")
            for size in reversed(variable.dimensions):
                leaf = self.plain.by_stem.get(name)
                length = integer_value(size, self.constants) or (leaf.length if leaf else 1)
                type = Array(type, length, type.size)
            offset = self.plain.by_stem[name].offset if name in self.plain.by_stem else offset
            members[name] = Member(name, offset, type, True, self.is_used(name))
            offset += type.size
        return Block(ATOMIC_COUNTERS, "atomic", members, offset)


def describe(
    code: Code, runnable: Code, declarations: list[Declaration], program: ComputeProgram
) -> list[Parameter]:
    """`program` is fresh from `runnable`, which is `code` without its printf and assert calls."""
    used = program if runnable is code else None
    try:
        return list(_Describer(code, declarations, used, program).parameters())
    except _UnreflectedError:
        full = ComputeProgram(program.context, reaching_everything(runnable))
    try:
        return list(_Describer(code, declarations, used, full).parameters())
    except _UnreflectedError as error:
        name = error.variable.name
        raise name.error(
            f"the driver does not report the layout of '{name.text}'",
            "give its block layout(std430) or layout(std140)",
        ) from None
