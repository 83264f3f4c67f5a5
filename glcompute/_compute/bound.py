"""A kernel together with its range and arguments."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .._model.ndrange import whole_number
from . import hooks
from .call import Results
from .interface import first_element
from .launch import Range
from .parameters.block import Block
from .parameters.uniform import Uniform
from .replay import Replay

if TYPE_CHECKING:
    from .kernel import Kernel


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
        self._replay: Replay | None = None
        self._arguments = {
            name: _frozen(value) if _is_uniform(kernel, name) else value
            for name, value in arguments.items()
        }

    def __call__(self) -> Results:
        call, replay = self._call, self._replay
        if call is None or hooks.interceptor.get():
            return self._kernel(self._range, **self._arguments)
        if not (replay and replay.run(self._arguments)):
            with self._context:
                call.dispatch()
            self._replay = Replay.of(call)
        return {}

    def time(self, repeat: int = 10) -> float:
        """The median seconds that the device takes for one dispatch, without any copying.

        The shader runs once to warm up and `repeat` times more. That changes device arrays as any
        step does, and leaves NumPy arrays alone.
        """
        count = whole_number(repeat, "repeat", least=1)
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
