"""Where a tool takes over a kernel's calls. The tools sit above this layer and plug in here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .call import Results
    from .kernel import Kernel
    from .launch import Range

Interceptor = Callable[["Kernel", "Range", Mapping[str, object]], "Results"]

#: While set, it gets every call.
interceptor: ContextVar[Interceptor | None] = ContextVar("glcompute.interceptor", default=None)
#: Otherwise this gets the calls of shaders that use printf or assert. The package root sets it.
debug_runner: Interceptor
