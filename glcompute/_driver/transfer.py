"""Allocating buffer memory, and moving bytes between it and the host. The context is current."""

from __future__ import annotations

from .._model.layout import AnyArray
from .._model.packing import address
from .context import Context
from .gl import COPY_READ_BUFFER, COPY_WRITE_BUFFER

_STATIC_DRAW = 0x88E4


def allocate(context: Context, name: int, size: int) -> None:
    context.gl.BindBuffer(COPY_WRITE_BUFFER, name)
    context.gl.BufferData(COPY_WRITE_BUFFER, size, None, _STATIC_DRAW)


def upload(context: Context, name: int, offset: int, source: AnyArray) -> None:
    """`source` is contiguous and not empty."""
    context.gl.BindBuffer(COPY_WRITE_BUFFER, name)
    context.gl.BufferSubData(COPY_WRITE_BUFFER, offset, source.nbytes, address(source))


def download(context: Context, name: int, offset: int, target: AnyArray) -> None:
    """`target` is contiguous, writeable and not empty."""
    context.gl.BindBuffer(COPY_READ_BUFFER, name)
    context.gl.GetBufferSubData(COPY_READ_BUFFER, offset, target.nbytes, address(target))
