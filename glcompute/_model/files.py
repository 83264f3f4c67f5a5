"""Where the bundled files are, and how to write a file without ever leaving half of one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import ArgumentError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds both folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent

SHADERS = _ROOT / "shaders"
DEMOS = _ROOT / "demos"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise ArgumentError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
    if target.exists() and not target.is_file():
        raise ArgumentError(f"Cannot write {path}: it is not a plain file. Choose another name.")
    scratch = target.with_name(f".{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise ArgumentError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)
