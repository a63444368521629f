"""What a run prints and saves."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from loadtest.flows.runner import Evidence, Taken
from loadtest.flows.suite import Flow
from vga_common.outputs import OutputFolder
from vga_common.types import Json

_RESULTS, _FAILURES = "results.json", "failures"


@dataclass
class Failure:
    name: str
    """For its files."""
    line: str
    evidence: Evidence


@dataclass
class Ran:
    app: str
    flow: Flow
    steps: list[Taken]

    @property
    def finished(self) -> bool:
        return all(taken.outcome == "right" for taken in self.steps)

    @property
    def sound(self) -> bool:
        """A refusal is a miss, but it misleads nobody."""
        passed = any(planted.passed for taken in self.steps for planted in taken.bugs)
        return not passed and all(taken.outcome in ("right", "refused") for taken in self.steps)

    def failures(self) -> Iterator[Failure]:
        stem = re.sub(r"\W+", "-", f"{self.app} {self.flow.name}")
        for number, taken in enumerate(self.steps, 1):
            name, step = f"{stem}-{number:02}", f"step {number}, {taken.step}"
            if taken.evidence:
                yield Failure(name, f"{taken.outcome.upper()} {step}: {taken.reason}", taken.evidence)
            for index, planted in enumerate(taken.bugs, 1):
                if planted.evidence:
                    line = f"PASSED WRONGLY {step}, with the bug {planted.bug}: {planted.reason}"
                    yield Failure(f"{name}-bug{index}", line, planted.evidence)


def totals(runs: list[Ran], dom_only: bool) -> Json:
    steps = [taken for ran in runs for taken in ran.steps]
    bugs = [(taken, planted) for taken in steps for planted in taken.bugs]
    kinds: dict[str, Counter[str]] = {}
    for taken in steps:
        kinds.setdefault(type(taken.step).__name__, Counter())[taken.outcome] += 1
    counts = {
        "taken_by": "the DOM alone" if dom_only else "VGA",
        "flows": len(runs),
        "flows_finished": sum(ran.finished for ran in runs),
        "steps": sum(len(ran.flow.steps) for ran in runs),
        "outcomes": dict(Counter(taken.outcome for taken in steps)),
        **{f"outcomes_of_{kind}": dict(outcomes) for kind, outcomes in kinds.items()},
        "bugs_planted": len(bugs),
    }
    if dom_only:
        return counts
    return counts | {
        "bugs_passed_wrongly": sum(planted.passed for _, planted in bugs),
        # An assertion that never passes catches every bug, so only the others show much.
        "bugs_under_assertions_that_passed": sum(taken.outcome == "right" for taken, _ in bugs),
        "median_step_seconds": round(median(taken.seconds for taken in steps), 2),
    }


class Results:
    def __init__(self, folder: Path, dom_only: bool) -> None:
        self._out = OutputFolder(folder, "python -m loadtest.flows", [_RESULTS, _FAILURES])
        self._dom_only = dom_only
        self.runs: list[Ran] = []

    def add(self, ran: Ran) -> None:
        """Everything is saved after each flow, so a run that is stopped keeps what it has measured."""
        self.runs.append(ran)
        with self._out.writing(_FAILURES) as folder:
            folder.mkdir()
            for failure in (failure for ran in self.runs for failure in ran.failures()):
                (folder / f"{failure.name}.png").write_bytes(failure.evidence.image)
                text = f"{failure.line}\n\n{failure.evidence.document}\n"
                (folder / f"{failure.name}.txt").write_text(text, "utf-8")
        results = {"totals": totals(self.runs, self._dom_only), "flows": [_flow(ran) for ran in self.runs]}
        with self._out.writing(_RESULTS) as file:
            file.write_text(json.dumps(results, indent=1, ensure_ascii=False), "utf-8")


def _flow(ran: Ran) -> Json:
    steps = [
        {
            "step": str(taken.step),
            "outcome": taken.outcome,
            "reason": taken.reason,
            "seconds": round(taken.seconds, 2),
            "bugs": [{"bug": str(one.bug), "passed": one.passed, "reason": one.reason} for one in taken.bugs],
        }
        for taken in ran.steps
    ]
    return {"app": ran.app, "name": ran.flow.name, "finished": ran.finished, "steps": steps}
