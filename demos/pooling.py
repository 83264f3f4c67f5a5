"""Max-pool an 8×8 grid in 16 work groups of 2×2, and print who did what."""

from pathlib import Path

import numpy as np

import glcompute as glc


def main() -> None:
    kernel = glc.Kernel.from_file(Path(__file__).with_suffix(".comp"))
    # 0 to 63, shuffled so that the largest of a tile is not always in the same corner.
    numbers = (np.arange(64, dtype=np.int32) * 37 % 64).reshape(8, 8)
    grid = glc.NDRange.from_shape(numbers.shape, kernel.local_size)
    ids = glc.Out(numbers.shape)
    results = kernel(grid, numbers=numbers, pooled=glc.Out((4, 4)), global_ids=ids, local_ids=ids)

    across, down, _ = grid.groups
    print(f"{grid.invocations} invocations in {across * down} groups of 2×2; x runs across, y down")
    for title, values in {
        "Input": numbers,
        "Global IDs, as 10x+y": results["global_ids"],
        "Local IDs, as 10x+y": results["local_ids"],
        "Output: the largest of each 2×2 tile": results["pooled"],
    }.items():
        print(f"\n{title}")
        for row in values:
            print("".join(f"{value:4}" for value in row))


if __name__ == "__main__":
    main()
