"""What the plugin tells the assertions about the test that is running. It does not need pytest."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class RunningTest:
    #: Relative references are looked for here.
    folder: Path
    #: This test's own folder for diffs, so that parallel tests never share a file.
    diff_folder: Path
    updates_references: bool
    updated: list[str] = field(default_factory=list)
    #: The stems that are taken in `diff_folder`.
    stems: set[str] = field(default_factory=set)


#: The innermost is last; a test may run pytest itself.
tests: list[RunningTest] = []
