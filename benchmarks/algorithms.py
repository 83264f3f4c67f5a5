"""Check and time glcompute.algorithms beside the peers that are installed.

On a GPU they are CuPy, PyTorch and hand-written CUDA; on llvmpipe, NumPy and PyOpenCL on PoCL.
Everyone is timed by the wall clock through their public interface, with the input on the device.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import algorithms_peers as peers
import harness
import numpy as np
from algorithms_peers import SOFTENING, Contender, Data

import glcompute as glc

CHECKED_BODIES = 64
BATCH_SECONDS = 0.02


class Work(NamedTuple):
    #: In float64.
    expected: Callable[[], np.ndarray]
    #: As a share of the largest expected value.
    tolerance: float
    #: The least that a memory-bound kernel reads and writes, in sizes of its input.
    traffic: float | None = None


def works(data: Data) -> dict[str, Work]:
    x = data.values

    def windows(size: int) -> list[np.ndarray]:
        end = len(x) - size + 1
        return [x[i : end + i : 2, j : end + j : 2] for i in range(size) for j in range(size)]

    def gravity() -> np.ndarray:
        positions = data.positions.astype("f8")
        d = positions - positions[:: len(positions) // CHECKED_BODIES, None]
        return np.einsum("ijk,ij->ik", d, data.masses / ((d * d).sum(2) + SOFTENING**2) ** 1.5)

    return {
        "copy": Work(lambda: x, 0, 2),
        "sum": Work(lambda: x.sum(dtype="f8"), 1e-3, 1),
        "max": Work(x.max, 0, 1),
        "scan": Work(lambda: x.cumsum(dtype="f8"), 1e-3, 2),
        "max pool 2×2": Work(lambda: np.max(windows(2), axis=0), 0, 1.25),
        "mean pool 3×3, stride 2": Work(lambda: sum(windows(3), np.float64(0)) / 9, 1e-6, 1.25),
        "gravity": Work(gravity, 1e-4),
        "upload": Work(lambda: x, 0),
        "download": Work(lambda: x, 0),
    }


def checked_error(contender: Contender, name: str, expected: np.ndarray, tolerance: float) -> float:
    result = contender.works[name]()
    found = result if isinstance(result, np.ndarray) else contender.to_host(result)
    if name == "gravity":
        found = found[:: len(found) // CHECKED_BODIES]
    found = found.reshape(expected.shape)
    if np.array_equal(found, expected):
        return 0.0
    error = float(np.abs(found - expected).max() / np.abs(expected).max())
    if not error <= tolerance:
        sys.exit(f"{contender.name} is wrong at {name}: off by {error:.3g} of the largest value.")
    return error


def run(contender: Contender, name: str, calls: int) -> None:
    work = contender.works[name]
    for _ in range(calls):
        work()
    contender.wait()


def measure(name: str, work: Work, contenders: list[Contender]) -> list[dict[str, object]]:
    expected = work.expected()
    errors = {c.name: checked_error(c, name, expected, work.tolerance) for c in contenders}

    def one_call(repeats: int) -> dict[str, float]:
        # Not in turns: a GPU takes longer to switch between OpenGL and CUDA than to run a kernel.
        return {
            c.name: harness.median_seconds({"": partial(run, c, name, 1)}, repeats, 1)[""]
            for c in contenders
        }

    calls = {who: math.ceil(BATCH_SECONDS / seconds) for who, seconds in one_call(1).items()}
    turns = {}
    for c in contenders:
        turns[f"switching to {c.name}"] = partial(run, c, name, min(calls[c.name] - 1, 3))
        turns[c.name] = partial(run, c, name, calls[c.name])
    taken = harness.median_seconds(turns, 7, 2)
    each = {who: taken[who] / count for who, count in calls.items()}
    alone = one_call(min(max(*calls.values(), 3), 31))
    return [
        {
            "work": name,
            "by": who,
            "ms": 1e3 * seconds,
            "glcompute / this": each["glcompute"] / seconds,
            "% of copy bandwidth": None,
            "ms, one call alone": 1e3 * alone[who],
            "error": errors[who],
        }
        for who, seconds in each.items()
    ]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, to try it out")
    options = parser.parse_args()
    on_cpu = glc.default_device().is_software
    side, bodies = (256, 1024) if options.quick else (2048, 4096) if on_cpu else (8192, 131_072)
    random = np.random.default_rng(0)
    data = Data(
        random.standard_normal((side, side), "f4") + np.float32(0.001),
        random.standard_normal((bodies, 3), "f4"),
        random.random(bodies, "f4"),
    )
    contenders = list(peers.glcompute(data))
    for peer in (peers.numpy, peers.pocl) if on_cpu else (peers.cupy, peers.pytorch):
        try:
            contenders += peer(data)
        except Exception as error:  # Each library has its own way to say that it has no device.
            print(f"Leaving out {peer.__name__}: {error}", file=sys.stderr)

    rows, copy_ms = [], 0.0
    for name, work in works(data).items():
        measured = measure(name, work, [c for c in contenders if name in c.works])
        copy_ms = copy_ms or min(row["ms"] for row in measured)  # The fastest copy by anyone.
        for row in measured if work.traffic else ():
            row["% of copy bandwidth"] = round(100 * work.traffic / 2 * copy_ms / row["ms"])
        rows += measured
    title = (
        f"{side}² float32 ({data.values.nbytes / 2**20:g} MiB), and {bodies:,} bodies. "
        f"The fastest copy reads and writes {2 * data.values.nbytes / copy_ms / 1e6:,.0f} GB/s."
    )
    harness.report({title: rows}, options.json)


if __name__ == "__main__":
    main()
