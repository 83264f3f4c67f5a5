"""A compute shader that is called like a function."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType

from .._glsl.code import Code
from .._glsl.declarations import parse_declarations
from .._glsl.includes import Includes
from .._glsl.preprocess import Defines, preprocess
from .._glsl.source import SourceFile, StrPath
from .._glsl.translate import translate
from .._glsl.usage import group_feature, without_debug_calls
from .._model.errors import ArgumentError
from .._model.layout import DType
from .._model.ndrange import Extent, Triple, three_axes, whole_numbers
from . import hooks
from .call import Call, Results
from .describe import describe
from .device import Device, DeviceLike, require_compute, resolve
from .interface import Interface, first_element
from .launch import Executable, Range
from .parameters.block import Block
from .parameters.uniform import Uniform

Paths = StrPath | Iterable[StrPath]


def path_list(paths: Paths, option: str) -> list[StrPath]:
    items = (
        [paths]
        if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable)
        else list(paths)
    )
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise ArgumentError(f"{option} takes paths, not {paths!r:.60}.")
    return items


def source_from_text(text: object, maker: str = "Kernel") -> SourceFile:
    is_path = isinstance(text, str) and re.fullmatch(r"[\w./\\:~ -]{1,400}\.[a-z]{2,8}", text)
    if is_path or not isinstance(text, str):
        raise ArgumentError(
            f"{maker}() takes GLSL text in a str, not {text!r:.80}. "
            f"To load a file, use {maker}.from_file(path)."
        )
    return SourceFile(text)


class Kernel:
    """A compiled compute shader. Call it as `kernel(range, name=value, ...)`.

    `defines` sets macros and specialization constants. `local_size` supplies or replaces the
    shader's own. `link` names further files with helper functions.
    """

    def __init__(
        self,
        source: str,
        *,
        defines: Defines | None = None,
        include_dirs: Paths = (),
        local_size: Extent | None = None,
        link: Paths = (),
        device: DeviceLike = None,
    ) -> None:
        self._load(source_from_text(source), defines, include_dirs, local_size, link, device)

    @classmethod
    def from_file(
        cls,
        path: StrPath,
        *,
        defines: Defines | None = None,
        include_dirs: Paths = (),
        local_size: Extent | None = None,
        link: Paths = (),
        device: DeviceLike = None,
    ) -> Kernel:
        kernel = cls.__new__(cls)
        (checked,) = path_list([path], "from_file")
        kernel._load(SourceFile.read(checked), defines, include_dirs, local_size, link, device)
        return kernel

    @classmethod
    def _from_code(cls, code: Code, device: Device) -> Kernel:
        """From the result of `translate`, for the parts of glcompute that assemble shaders."""
        kernel = cls.__new__(cls)
        kernel._compile(code, device)
        return kernel

    def _load(
        self,
        file: SourceFile,
        defines: Defines | None,
        include_dirs: Paths,
        local_size: Extent | None,
        link: Paths,
        device: DeviceLike,
    ) -> None:
        if defines is not None and not isinstance(defines, Mapping):
            raise ArgumentError(
                f"defines takes a dict such as {{'TILE': 16}}, not {defines!r:.60}."
            )
        size = (
            None
            if local_size is None
            else three_axes(local_size, "The local size", least=1, fill=1)
        )
        owner = resolve(device)
        require_compute(owner)
        if size:
            _check_local_size(size, owner)
        target = owner._context.target
        includes = Includes(path_list(include_dirs, "include_dirs"))
        files = [file, *map(SourceFile.read, path_list(link, "link"))]
        main, *helpers = (preprocess(unit, target, defines, includes) for unit in files)
        self._compile(
            translate(main, target, defines=defines, local_size=size, link=helpers), owner
        )

    def _compile(self, code: Code, device: Device) -> None:
        require_compute(device)
        self._code = code
        self._device = device
        self._context = device._context
        declarations = parse_declarations(code.tokens)
        self._whole_groups = group_feature(code, declarations) or (
            "gl_NumWorkGroups" if "gl_NumWorkGroups" in code.names else None
        )
        runnable = without_debug_calls(code)
        self._has_debug_calls = runnable is not code
        with self._context:
            self._executable = Executable(device, runnable, self._whole_groups)
            parameters = describe(code, runnable, declarations, self._executable.plain)
        self._interface = Interface(code.name, parameters)

    def _instrumented(self, code: Code) -> Executable:
        """Compile a rewritten form of this kernel's code, to be called with its arguments."""
        return Executable(self._device, code, self._whole_groups, instrumented=True)

    @property
    def device(self) -> Device:
        return self._device

    @property
    def local_size(self) -> Triple:
        return self._executable.local_size

    @cached_property
    def dtypes(self) -> Mapping[str, DType]:
        """Each argument's dtype in exactly the driver's layout. For an array, one element's."""
        return MappingProxyType(self._interface.dtypes())

    def _prepare(
        self,
        range: Range,
        arguments: Mapping[str, object],
        executable: Executable | None = None,
        check_lengths: bool = True,
    ) -> Call:
        """The context must be current from here until the call is finished."""
        executable = executable or self._executable
        call = Call(executable, executable.launch(range), check_lengths)
        self._interface.prepare(arguments, call)
        return call

    def __call__(self, range: Range, /, **arguments: object) -> Results:
        """Run the invocations of `range`, and return the `Out` arguments by name."""
        if tool := hooks.interceptor.get():
            return tool(self, range, arguments)
        if self._has_debug_calls:
            return hooks.debug_runner(self, range, arguments)
        with self._context:
            call = self._prepare(range, arguments)
            call.dispatch()
            return call.finish()

    def bind(self, range: Range, /, **arguments: object) -> BoundKernel:
        """Check the arguments once, and return a step that only dispatches."""
        return BoundKernel(self, range, arguments)

    def __repr__(self) -> str:
        return f"<Kernel {self._code.name} local_size={self.local_size}>"


def _check_local_size(size: Triple, device: Device) -> None:
    largest, most = (
        device._context.largest_local_size,
        device._context.limits["invocations_per_group"],
    )
    if size[0] * size[1] * size[2] > most or any(a > b for a, b in zip(size, largest, strict=True)):
        raise ArgumentError(
            f"The local size {size} is past this driver's limits: {largest} by axis, and {most} "
            "invocations in all. Choose a smaller one."
        )


class BoundKernel:
    """A kernel with its range and arguments.

    Uniforms keep the values they had when bound. NumPy arrays for buffers and images are copied
    at every step; with device arrays and images, a step only dispatches.
    """

    def __init__(self, kernel: Kernel, range: Range, arguments: dict[str, object]) -> None:
        self._kernel, self._range, self._context = kernel, range, kernel._context
        with self._context:
            call = kernel._prepare(range, arguments)
        self._call = None if call.transient or kernel._has_debug_calls else call
        # Steps around the dispatch bind things of their own, as does an application.
        self._state = None if call.before or call.after or call.context.shared else object()
        self._arguments = {
            name: _frozen(value) if _is_uniform(kernel, name) else value
            for name, value in arguments.items()
        }

    def __call__(self) -> Results:
        call, context, state = self._call, self._context, self._state
        if call is None or hooks.interceptor.get():
            return self._kernel(self._range, **self._arguments)
        with context:
            call.dispatch(state is not None and context.state_on_entry is state)
            context.state = state
        return {}

    def time(self, repeat: int = 10) -> float:
        """The median seconds that the device takes for one dispatch, without any copying.

        The shader runs once to warm up and `repeat` times more. That changes device arrays as any
        step does, and leaves NumPy arrays alone.
        """
        (count,) = whole_numbers([repeat], "repeat", least=1)
        with self._context:
            call = self._call or self._kernel._prepare(self._range, self._arguments)
            call.dispatch()
            timers = [self._kernel.device.timer() for _ in range(count)]
            for timer in timers:
                with timer:
                    call.dispatch()
            return sorted(timer.seconds for timer in timers)[count // 2]


def _is_uniform(kernel: Kernel, name: str) -> bool:
    parameter = first_element(kernel._interface.keywords[name][0])
    return isinstance(parameter, Uniform) or (
        isinstance(parameter, Block) and parameter.storage == "uniform"
    )


def _frozen(value: object) -> object:
    """A copy of the host values in `value`. Device arrays stay the same memory."""
    if isinstance(value, Mapping):
        return {key: _frozen(item) for key, item in value.items()}
    return (
        [_frozen(item) for item in value] if isinstance(value, list | tuple) else copy.copy(value)
    )
