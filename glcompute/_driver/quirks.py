"""Driver faults, detected by trying them."""

from __future__ import annotations

import numpy as np

from .._glsl.preprocess import preprocess
from .._glsl.source import SourceFile
from .._model.files import SHADERS
from .buffer import Buffer
from .context import Context
from .gl import ALL_BARRIER_BITS, SHADER_STORAGE_BUFFER, Command, run
from .program import ComputeProgram
from .state import undoing

_TRIPS = 100_000


def loop_cap(context: Context) -> int | None:
    """How many loop iterations an invocation gets before its loops just end, if there is a cap."""
    if "loop_cap" not in context.cache:
        with context as gl:
            source = SourceFile.read(SHADERS / "count_loop.comp")
            program = ComputeProgram(context, preprocess(source, context.target))
            counts = np.array([_TRIPS, 0], np.uint32)
            buffer = Buffer.holding(context, counts)
            commands: list[Command] = [
                (gl.UseProgram, (program.name,)),
                (gl.BindBufferRange, (SHADER_STORAGE_BUFFER, 0, buffer.name, 0, 16)),
                (gl.DispatchCompute, (1, 1, 1)),
                (gl.MemoryBarrier, (ALL_BARRIER_BITS,)),
            ]
            run(commands + undoing(gl, commands))
            done = int(buffer.read_into(counts)[1])
        context.cache["loop_cap"] = done if done < _TRIPS else None
    cap: int | None = context.cache["loop_cap"]
    return cap
