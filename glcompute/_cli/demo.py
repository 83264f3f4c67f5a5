"""`glcompute demo`."""

from __future__ import annotations

import inspect
import runpy
from pathlib import Path
from typing import Annotated, Any

import typer

from .._model.errors import ArgumentError
from . import play_options as flags
from .assignments import DefineFlags, IncludeDirs
from .demo_index import demos, find_demo, summary
from .options import DeviceName


def _list_demos() -> None:
    found = demos()
    width = max(map(len, found), default=0)
    for name, path in found.items():
        print(f"{name:{width}}  {summary(path)}")
    print("\nRun one with `glcompute demo NAME`, or copy it with `glcompute new FILE --from NAME`.")


def _run_script(path: Path, options: dict[str, Any]) -> None:
    main = runpy.run_path(str(path))["main"]
    if inspect.signature(main).parameters:
        main(**flags.with_device(options))
        return
    if options.keys() - {"headless", "device"}:
        raise ArgumentError(
            f"The demo '{path.stem}' only prints, so of the options it takes only --device."
        )
    from .._compute.device import set_default_device

    set_default_device(flags.with_device(options).get("device"))
    main()


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Leave it out for the list.")
    ] = None,
    headless: flags.Headless = False,
    frames: flags.Frames = None,
    resolution: flags.Resolution = None,
    record: flags.Record = None,
    fps: flags.Fps = None,
    settings: flags.Settings = None,
    channels: flags.ChannelFlags = None,
    sanitize: flags.Sanitize = False,
    defines: DefineFlags = None,
    include_dirs: IncludeDirs = None,
    device: DeviceName = None,
) -> None:
    """List the bundled demos, or run one."""
    options = flags.given_options(
        headless=headless,
        frames=frames,
        resolution=resolution,
        record=record,
        fps=fps,
        settings=settings,
        channels=channels,
        sanitize=sanitize,
        defines=defines,
        include_dirs=include_dirs,
        device=device,
    )
    if name is None and options:
        raise ArgumentError(f"Name the demo to run: {', '.join(demos())}.")
    if name is None:
        _list_demos()
    elif (path := find_demo(name)).suffix == ".py":
        _run_script(path, options)
    else:
        from ..playground import play

        play(path, **flags.with_device(options))
