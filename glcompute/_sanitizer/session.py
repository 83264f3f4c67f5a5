"""`sanitize()`, and the other ways into the sanitizer."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Literal

from .._compute import hooks
from .._compute.call import Results
from .._compute.kernel import Kernel
from .._compute.launch import Range
from .._model.errors import ArgumentError, SanitizerError
from .._model.ndrange import Extent
from .builds import build
from .inquiry import Inquiry, unchecked
from .options import LOOP_LIMIT, MAX_PRINTS, Options, checked_options
from .report import Report


def _announce(report: Report) -> None:
    lines = [*report.prints, *report._cut_off()]
    if lines and sys.stdout:
        text = "".join(f"{line}\n" for line in lines)
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    for note in report.unchecked:
        warnings.warn(note, RuntimeWarning, stacklevel=4)
    if report.findings:
        text = "\n\n".join([*map(str, report.findings), *report.unchecked])
        raise SanitizerError(text, report.findings)


def _call(
    options: Options,
    collects: bool,
    report: Report,
    kernel: Kernel,
    range: Range,
    arguments: Mapping[str, object],
) -> Results:
    # Preparing a call may run kernels of glcompute's own, which must not come back here.
    token = hooks.interceptor.set(None)
    try:
        with kernel._context:
            inquiry = Inquiry(kernel, range, arguments, options)
            finish = inquiry.run()
            report._add(inquiry.report)
            if not collects:
                _announce(inquiry.report)
            return finish()
    finally:
        hooks.interceptor.reset(token)


@contextmanager
def _intercepting(options: Options, collects: bool) -> Iterator[Report]:
    report = Report()
    token = hooks.interceptor.set(partial(_call, options, collects, report))
    try:
        yield report
    finally:
        hooks.interceptor.reset(token)


def sanitize(
    *,
    on_error: Literal["raise", "collect"] = "raise",
    checks: Iterable[str] | None = None,
    print_from: Extent | None = None,
    max_prints: int = MAX_PRINTS,
    loop_limit: int = LOOP_LIMIT,
) -> AbstractContextManager[Report]:
    """Check every kernel call in a `with` block for races, bad indices, barriers and more.

    With `on_error="raise"`, a faulty call raises `SanitizerError`, printf writes to standard
    output, and what cannot be checked gives a warning. With "collect", all of that only goes into
    the `Report`.

    `checks` names the kinds to look for; printf and assert work even with none. `print_from` keeps
    the output of one global ID, and `max_prints` that many lines of a call. `loop_limit` is the
    number of loop trips after which an invocation is stopped.
    """
    if on_error not in ("raise", "collect"):
        raise ArgumentError(f"on_error takes 'raise' or 'collect', not {on_error!r:.60}.")
    options = checked_options(checks, print_from, max_prints, loop_limit)
    return _intercepting(options, collects=on_error == "collect")


def run_with_debug_calls(kernel: Kernel, range: Range, arguments: Mapping[str, object]) -> Results:
    """A call, outside `sanitize()`, of a shader that uses printf or assert."""
    return _call(Options(checks=frozenset()), False, Report(), kernel, range, arguments)


def check_instrumented(kernel: Kernel) -> list[str]:
    """Compile the instrumented shader without running it. Returns what would not be checked."""
    with kernel._context:
        if kernel._has_debug_calls:
            build(kernel, frozenset(), detailed=False)
        built = build(kernel, Options.checks, detailed=False)
    notes = [f"at all, since {built}"] if isinstance(built, str) else built.shader.plan.notes
    return unchecked(kernel, notes)
