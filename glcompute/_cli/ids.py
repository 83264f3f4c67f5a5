"""`glcompute ids`."""

from __future__ import annotations

from pathlib import Path

import click

from .._compute.device import Device
from .._model.errors import ArgumentError
from .._probe.check import probe
from . import options
from .ids_view import show
from .output import FAILED, print_json


@click.command("ids")
@click.option(
    "--local-size", metavar=options.AXES, default="4,4", help="Invocations in one work group."
)
@options.groups
@options.size
@options.offset
@click.option("--at", metavar=options.AXES, help="Explain the invocation of this global ID.")
@click.option("--plot", type=Path, metavar="FILE", help="Save a .png or .svg.")
@options.device
@options.as_json
def command(
    local_size: str,
    groups: str | None,
    size: str | None,
    offset: str,
    at: str | None,
    plot: Path | None,
    device: str | None,
    as_json: bool,
) -> None:
    """Check the IDs of a dispatch on the driver, and draw them."""
    groups = "3,2" if groups is None and size is None else groups
    grid = options.grid_from(size, groups, offset, options.axes(local_size, "--local-size"))
    location = None if at is None else grid.locate(options.axes(at, "--at"))
    if plot and plot.suffix.lower() not in (".png", ".svg"):
        raise ArgumentError(f"--plot saves a .png or a .svg, not {plot.name!r}.")
    if plot and not grid.invocations:
        raise ArgumentError("The range is empty, so there is nothing to plot.")
    result = probe(grid, device=Device(device))
    if plot and result.ok:
        from .._probe.plot import save_plot

        save_plot(result, location, plot)
    if as_json:
        print_json(
            {
                "ok": result.ok,
                "invocations": result.invocations,
                "mismatches": result.mismatches,
                "renderer": result.renderer,
                "global_size": grid.global_size,
                "local_size": grid.local_size,
                "groups": grid.groups,
                "offset": grid.offset,
                "at": location._asdict() if location else None,
                "problems": [problem._asdict() for problem in result.problems],
            }
        )
    else:
        show(result, location, plot)
    if not result.ok:
        raise SystemExit(FAILED)
