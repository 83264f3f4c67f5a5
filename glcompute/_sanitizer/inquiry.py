"""One sanitized call: a quick run, and replays in detail if that saw anything."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from .._compute.call import LoopCapError, Results
from .._compute.kernel import Kernel
from .._compute.launch import Indirect, Range, as_ndrange
from .._model.errors import ArgumentError
from .._model.ndrange import ID_COUNT, NDRange
from .bindings import Snapshot
from .builds import Aliases, Build, build
from .findings import barriers, races, values
from .findings.common import one_for_each_line
from .options import Options
from .report import KINDS, Finding, Report
from .rewrite import runtime
from .runner import Hit, Outcome, Runner

Finish = Callable[[], Results]
_LOOPS_ONLY = frozenset({"loop-limit"})


def unchecked(kernel: Kernel, phrases: Iterable[str]) -> list[str]:
    name = kernel._code.name
    return [f"The sanitizer did not check {name} {phrase}." for phrase in dict.fromkeys(phrases)]


def _grid(kernel: Kernel, range: Range) -> NDRange:
    if isinstance(range, Indirect):
        launch = kernel._executable.launch(replace(range, check=True))
        assert launch.check
        launch.check()
        range = NDRange.from_groups(range._groups())
    return as_ndrange(range).with_local_size(kernel.local_size)


def _of_kind(runner: Runner, hits: Iterable[Hit], *kinds: str) -> list[Hit]:
    sites, unused = runner.shader.plan.sites, runner.bindings.unused
    return [h for h in hits if sites[h.site].kind in kinds and sites[h.site].resource not in unused]


class Inquiry:
    """The context must be current until the function that `run` returns has been called."""

    def __init__(
        self, kernel: Kernel, range: Range, arguments: Mapping[str, object], options: Options
    ) -> None:
        self.kernel, self.arguments, self.options = kernel, arguments, options
        self.grid = _grid(kernel, range)
        self.report = Report()
        self._notes: list[str] = []
        self._aliases: Aliases = frozenset()

    def run(self) -> Finish:
        """Fills in `report`. Host arrays change only when the result is called."""
        finish = self._checked() if self.options.checks and self.grid.invocations else None
        finish = finish or self._unchecked()
        self.report.findings = one_for_each_line(self.report.findings)
        self.report.unchecked = unchecked(self.kernel, self._notes)
        return finish

    def _runner(self, built: Build) -> Runner:
        if math.prod(self.grid.groups) * built.shader.group_size >= ID_COUNT:
            raise ArgumentError(
                f"The sanitizer, printf and assert take fewer than {ID_COUNT:,} invocations in a "
                f"call, and {self.grid!r} has more. Use a smaller range."
            )
        return Runner(self.kernel, built, self.grid, self.arguments, self.options)

    def _unchecked(self) -> Finish:
        """With printf and assert alone."""
        if not (self.kernel._has_debug_calls and self.grid.invocations):
            call = self.kernel._prepare(self.grid, self.arguments)
            call.dispatch()
            return call.finish
        built = build(self.kernel, frozenset(), detailed=True)
        assert isinstance(built, Build)
        runner = self._runner(built)
        outcome = self._keep_prints(runner, runner.run())
        self.report.findings += [values.finding_for(runner, hit) for hit in outcome.hits]
        return self._finish(runner, outcome)

    def _finish(self, runner: Runner, outcome: Outcome) -> Finish:
        def refuse() -> Results:
            raise LoopCapError(
                f"The driver cut a loop in {self.kernel._code.name} short, so the results are "
                "wrong. Run it under glc.sanitize() to find the loop, or use a newer Mesa or a GPU."
            )

        return refuse if outcome.remarks & runtime.LOOP_CUT else runner.finish

    def _keep_prints(self, runner: Runner, outcome: Outcome) -> Outcome:
        self.report.prints = runner.prints(outcome)
        self.report.prints_dropped = outcome.printed - len(self.report.prints)
        return outcome

    def _start(self, detailed: bool) -> Runner | str:
        built = build(self.kernel, self.options.checks, detailed, self._aliases)
        return self._runner(built) if isinstance(built, Build) else built

    def _checked(self) -> Finish | None:
        runner = self._start(detailed=False)
        if isinstance(runner, Runner) and "race" in self.options.checks:
            self._aliases, self._notes = runner.bindings.aliases()
            runner = self._start(detailed=False) if self._aliases else runner
        if isinstance(runner, str):
            self._notes.append(f"at all, since {runner}")
            return None
        before = runner.bindings.snapshot(resident_only=True)
        outcome = self._keep_prints(runner, runner.run())
        if outcome.stopped_at or _of_kind(runner, outcome.hits, "loop-limit"):
            return self._broken_off(runner, outcome, before)
        self._note_limits(runner, outcome)
        if not (outcome.hits or outcome.diverged or outcome.remarks & runtime.COMPARE_VALUES):
            return self._finish(runner, outcome)
        return self._in_detail(runner, outcome, before)

    def _note_limits(self, runner: Runner, outcome: Outcome) -> None:
        shader = runner.shader
        self._notes += [*shader.plan.notes, *runner.memory.notes]
        if outcome.remarks & runtime.EPOCH_OVERFLOW and shader.plan.has("race"):
            barrier_count = shader.last_epoch - 1
            self._notes.append(
                f"for races within a group after its first {barrier_count:,} barriers"
            )
        if shader.features.device_shadow and math.prod(self.grid.groups) > 2**runtime.GROUP_BITS:
            self._notes.append(f"for races between groups {2**runtime.GROUP_BITS:,} apart")

    def _broken_off(self, runner: Runner, outcome: Outcome, before: Snapshot) -> Finish:
        """A loop did not finish, so what followed is no ground for findings."""
        loops = _of_kind(runner, outcome.hits, "loop-limit")
        loops = loops or [Hit(outcome.stopped_at, 1, 0, (0, 1))]
        kinds = ("out-of-bounds", "assert", "nan") if outcome.stopped_at else ("out-of-bounds",)
        others = _of_kind(runner, outcome.hits, *kinds)
        if not (outcome.stopped_at or others) and (finish := self._loops_alone(before)):
            return finish
        worst = max(loops, key=lambda hit: hit.details[0])
        self.report.findings += [values.finding_for(runner, hit) for hit in (worst, *others)]
        return runner.finish

    def _loops_alone(self, before: Snapshot) -> Finish | None:
        """A driver's cap does not count the loops that it unrolls, and checks can prevent that."""
        built = build(self.kernel, _LOOPS_ONLY, detailed=False)
        if isinstance(built, str) or self.options.checks == _LOOPS_ONLY:
            return None
        before.restore()
        runner = self._runner(built)
        outcome = runner.run()
        if outcome.remarks & runtime.LOOP_CUT or outcome.stopped_at:
            return None
        self._keep_prints(runner, outcome)
        self._notes.append("for most faults, since with the checks its loops pass the driver's cap")
        self.report.findings += [values.finding_for(runner, hit) for hit in outcome.hits]
        return runner.finish

    def _in_detail(self, quick: Runner, seen: Outcome, before: Snapshot) -> Finish:
        built = build(self.kernel, self.options.checks, True, self._aliases)
        if isinstance(built, str):
            self._notes.append(f"in detail, since {built}")
            self.report.findings += self._unconfirmed(quick, seen, [])
            return self._finish(quick, seen)
        before.restore()
        runner = self._runner(built)
        start = runner.bindings.snapshot()

        def replay(**watching: Sequence[int]) -> Outcome:
            start.restore()
            return runner.run(**watching)

        outcome = self._keep_prints(runner, runner.run())
        if outcome.remarks & runtime.COMPARE_VALUES:
            upper = self._keep_prints(runner, replay(glc_value_shift=[16]))
            hits = sorted([*upper.hits, *outcome.hits], key=lambda hit: hit.times)
            outcome.hits = sorted({hit.site: hit for hit in hits}.values())
        self._note_limits(runner, outcome)
        found = self._explained(runner, replay, outcome)
        self.report.findings += found + self._unconfirmed(quick, seen, found)
        return self._finish(runner, outcome)

    def _explained(self, runner: Runner, replay: races.Replay, outcome: Outcome) -> list[Finding]:
        nans = sorted(_of_kind(runner, outcome.hits, "nan"), key=lambda hit: hit.invocation)
        hits = _of_kind(runner, outcome.hits, "out-of-bounds", "assert", "loop-limit")
        unset = _of_kind(runner, outcome.hits, "uninitialized")
        hits += [] if unset else nans[:1]  # Whatever lay in shared memory may have been a NaN.
        if outcome.diverged:  # The epochs of such a group mean nothing.
            found = [barriers.finding_for(runner, replay, outcome)]
        else:
            racing = _of_kind(runner, outcome.hits, "race")
            found = races.findings_for(runner, replay, racing)
            # A read that came too early is the race's doing.
            regions = {hit.details[0] for hit in racing}
            hits += [hit for hit in unset if hit.details[0] not in regions]
        return found + [values.finding_for(runner, hit) for hit in hits]

    def _unconfirmed(self, quick: Runner, seen: Outcome, found: list[Finding]) -> list[Finding]:
        """What the quick run saw and the replay, which may be scheduled otherwise, did not."""
        kinds = {finding.kind for finding in found}
        extra = []
        if seen.diverged and "barrier-divergence" not in kinds:
            extra.append(barriers.unplaced(quick, seen))
        if seen.diverged or "barrier-divergence" in kinds:
            kinds |= {"race", "uninitialized"}
        if "race" in kinds or _of_kind(quick, seen.hits, "race"):
            kinds.add("uninitialized")
        if "uninitialized" in kinds:
            kinds.add("nan")
        for kind in set(KINDS) - kinds:
            word = races.alone if kind == "race" else values.finding_for
            extra += [word(quick, hit) for hit in _of_kind(quick, seen.hits, kind)]
        return extra
