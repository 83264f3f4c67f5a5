"""The bundled demos: a scene NAME.comp, or a script NAME.py, which may have such a scene."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from .._model.errors import ArgumentError, did_you_mean
from .._model.files import DEMOS


def demos() -> dict[str, Path]:
    paths = [*DEMOS.glob("[!_.]*.comp"), *DEMOS.glob("[!_.]*.py")]
    return dict(sorted({path.stem: path for path in paths}.items()))


def find_demo(name: str) -> Path:
    found = demos()
    wanted = re.sub(r"\.(comp|py)$", "", name.lower()).replace("_", "-")
    for known, path in found.items():
        if known.replace("_", "-") == wanted:
            return path
    raise ArgumentError(
        f"There is no demo {name!r:.60}.{did_you_mean(name, found)} "
        f"The demos are {', '.join(found)}."
    )


def summary(path: Path) -> str:
    """The first line of its docstring, or its first comment."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        return (ast.get_docstring(ast.parse(text)) or "").partition("\n")[0]
    comment = re.search(r"^// *(.+)", text, re.MULTILINE)
    return comment[1] if comment else ""
