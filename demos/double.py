"""Double 64 numbers in 16 work groups of 4, and print who did what."""

from pathlib import Path

import numpy as np

import glcompute as glc


def main() -> None:
    kernel = glc.Kernel.from_file(Path(__file__).with_suffix(".comp"))
    numbers = np.arange(64, dtype=np.int32)
    grid = glc.NDRange(len(numbers), kernel.local_size)
    out = glc.Out(len(numbers))
    results = kernel(grid, numbers=numbers, doubled=out, global_ids=out, local_ids=out)

    print(f"{grid.invocations} invocations in {grid.groups[0]} groups of {kernel.local_size[0]}")
    for title, values in {
        "Input": numbers,
        "Global IDs": results["global_ids"],
        "Local IDs": results["local_ids"],
        "Output": results["doubled"],
    }.items():
        print(f"\n{title}")
        for row in values.reshape(4, 4, 4):
            print("   ".join("".join(f"{value:4}" for value in group) for group in row))


if __name__ == "__main__":
    main()
