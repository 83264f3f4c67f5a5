"""Writing to the terminal. Text from users and drivers is never taken for markup or escapes."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from .._model.errors import CompileError, Error

if TYPE_CHECKING:
    from rich.console import Console

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def console(stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def complain(error: Error, as_json: bool = False) -> None:
    """Say what went wrong on standard error; with `as_json`, also on standard output."""
    message = str(error)
    diagnostics = error.diagnostics if isinstance(error, CompileError) else ()
    print(printable(message if "error: " in message else f"error: {message}"), file=sys.stderr)
    if as_json:
        print_json({"ok": False, "error": message, "diagnostics": list(map(asdict, diagnostics))})
