"""`glcompute play`."""

from __future__ import annotations

from typing import Annotated

import typer

from . import play_options as flags
from .assignments import DefineFlags, IncludeDirs
from .options import DeviceName


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A scene or a Shadertoy shader.")],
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
    """Show a scene in a window that follows your edits, or record it."""
    from ..playground import play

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
    play(file, **flags.with_device(options))
