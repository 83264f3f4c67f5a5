"""The options that `play` and `demo` share."""

from __future__ import annotations

import re
from typing import Annotated, Any

import typer

from .._model.errors import ArgumentError
from .assignments import parse_defines, parse_literal, split_assignments

Headless = Annotated[bool, typer.Option("--headless", help="Open no window; run on fixed steps.")]
Frames = Annotated[
    int | None,
    typer.Option("--frames", metavar="N", help="Stop after N frames (headless: 120)."),
]
Resolution = Annotated[
    str | None, typer.Option("--resolution", metavar="WxH", help="In pixels (960x540).")
]
Record = Annotated[
    str | None,
    typer.Option("--record", metavar="FILE", help="Save a .png (the last frame), .gif or .mp4."),
]
Fps = Annotated[
    float | None,
    typer.Option("--fps", metavar="N", help="Fixed steps in a second of scene time (60)."),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a uniform.")
]
ChannelFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--channel",
        metavar="N=FILE",
        help="A picture, or `keyboard`, for iChannelN or for the sampler named N.",
    ),
]
Sanitize = Annotated[bool, typer.Option("--sanitize", help="Run every frame under the sanitizer.")]


def _resolution(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"\s*([1-9][0-9]{0,5})\s*[xX×,* ]\s*([1-9][0-9]{0,5})\s*", text)
    if not sides:
        raise ArgumentError(f"--resolution takes WIDTHxHEIGHT, such as 1280x720; not {text!r:.60}.")
    return int(sides[1]), int(sides[2])


def given_options(
    *,
    resolution: str | None,
    settings: list[str] | None,
    channels: list[str] | None,
    defines: list[str] | None,
    **plain: object,
) -> dict[str, Any]:
    """The flags that were given, as keywords for `playground.play`. The device stays a name."""
    values = split_assignments(settings, "--set speed=2")
    parsed = {
        "uniforms": {name: parse_literal(text, name) for name, text in values.items()},
        "channels": split_assignments(channels, "--channel 0=picture.png"),
        "defines": parse_defines(defines),
        "resolution": None if resolution is None else _resolution(resolution),
    }
    options = {name: value for name, value in parsed.items() if value}
    return options | {k: v for k, v in plain.items() if v is not None and v is not False}


def with_device(options: dict[str, Any]) -> dict[str, Any]:
    if "device" not in options:
        return options
    from .._compute.device import Device

    return {**options, "device": Device(options["device"])}
