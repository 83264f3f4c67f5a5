"""Copying from buffer to buffer. The context is current.

glCopyBufferSubData goes to a GPU's copy engine, which is built for the speed of the bus. A compute
shader copies at the speed of the memory: over twenty times as fast on an H200.
"""

from __future__ import annotations

from .._glsl.preprocess import preprocess
from .._glsl.source import SourceFile
from .._model.files import SHADERS
from .context import Context
from .gl import (
    ALL_BARRIER_BITS,
    COPY_READ_BUFFER,
    COPY_WRITE_BUFFER,
    SHADER_STORAGE_BUFFER,
    Command,
    run,
)
from .program import ComputeProgram

#: A buffer's name and an offset into it.
Place = tuple[int, int]

_KEY = "copy program"
_SMALLEST_FOR_SHADER = 1 << 20
_QUAD, _GROUP_BYTES = 16, 256 * 4 * 16


def copy(context: Context, source: Place, target: Place, size: int) -> None:
    done = 0
    if size >= _SMALLEST_FOR_SHADER and _suits_shader(context, source, target):
        done = size - size % _QUAD
        copy_by_shader(context, source, target, done)
    if done < size:
        gl = context.gl
        gl.BindBuffer(COPY_READ_BUFFER, source[0])
        gl.BindBuffer(COPY_WRITE_BUFFER, target[0])
        gl.CopyBufferSubData(
            COPY_READ_BUFFER, COPY_WRITE_BUFFER, source[1] + done, target[1] + done, size - done
        )


def _suits_shader(context: Context, source: Place, target: Place) -> bool:
    if context.is_software or not context.has_compute or source[0] == target[0]:
        return False
    alignment = max(context.limits["storage_offset_alignment"], _QUAD)
    return source[1] % alignment == target[1] % alignment == 0


def copy_by_shader(context: Context, source: Place, target: Place, size: int) -> None:
    """`size` is a multiple of 16, and the offsets are aligned for storage blocks."""
    from .state import undoing  # It needs textures, which need buffers.

    if _KEY not in context.cache:
        code = preprocess(SourceFile.read(SHADERS / "copy.comp"), context.target)
        context.cache[_KEY] = ComputeProgram(context, code)
    program, gl = context.cache[_KEY], context.gl
    most = min(context.limits["storage_block_bytes"] // _GROUP_BYTES, context.most_groups[0])
    commands: list[Command] = [(gl.UseProgram, (program.name,))]
    for start in range(0, size, most * _GROUP_BYTES):
        length = min(most * _GROUP_BYTES, size - start)
        for block, (name, offset) in (("Source", source), ("Target", target)):
            where = (SHADER_STORAGE_BUFFER, program.storage_blocks[block], name, offset + start)
            commands.append((gl.BindBufferRange, (*where, length)))
        commands.append((gl.DispatchCompute, (-(-length // _GROUP_BYTES), 1, 1)))
    commands.append((gl.MemoryBarrier, (ALL_BARRIER_BITS,)))
    run(commands + undoing(gl, commands) if context.shared else commands)
