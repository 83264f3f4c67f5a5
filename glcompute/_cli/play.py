"""`glcompute play`."""

from __future__ import annotations

from typing import Any

import click

from . import play_options as flags


@click.command("play")
@click.argument("file")
@flags.accepted
def command(file: str, **given: Any) -> None:
    """Show a scene in a window that follows your edits, or record it.

    FILE is a scene or a Shadertoy shader.
    """
    from ..playground import play

    play(file, **flags.with_device(flags.given_options(**given)))
