"""One HTML file with every step of a test run drawn on its screenshot."""

import base64
import html
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import httpx

from .client import GatewayError
from .marks import marked, reduced
from .redaction import Secret, places, redact
from .replies import Document
from .steps import Step

_SIDE = 480
_START = '<!doctype html>\n<html lang="en">\n<meta name="generator" content="vga-report">\n'
_HEAD = """<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>VGA test report</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; }
  body { margin: 24px auto; padding: 0 16px; max-width: 1400px; }
  details { border-top: 1px solid #8885; padding: 12px 0; }
  summary { cursor: pointer; font-weight: 600; }
  ol { display: grid; grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); gap: 24px; padding: 0; }
  li { list-style-position: inside; }
  img { display: block; width: 100%; margin-top: 6px; border: 1px solid #8885; border-radius: 8px; }
  li.failed img { outline: 3px solid #d92d20; }
  p { margin: 6px 0; }
  pre { padding: 12px; border-radius: 8px; background: #8882; white-space: pre-wrap; }
  small { opacity: .7; white-space: nowrap; }
  .failed > b { color: #d92d20; }
  .passed > b { color: #17914a; }
</style>
"""


@dataclass
class _Test:
    outcome: str = "unfinished"
    errors: list[str] = field(default_factory=list)
    steps: list[tuple[Step, tuple[bytes, Document] | None]] = field(default_factory=list)


class Report:
    """Nothing is drawn until the end, since a later test may type a secret that an earlier one showed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._tests: dict[str, _Test] = {}
        self._secrets: list[Secret] = []
        self._check_path()

    def add(self, test: str, step: Step) -> None:
        screen = None
        # A screen that could not be read cannot be searched for secrets, so it gets no picture.
        if step.view:
            with suppress(GatewayError, httpx.HTTPError, OSError):
                screen = reduced(step.view.image, _SIDE), step.view.document
        self._tests.setdefault(test, _Test()).steps.append((replace(step, view=None), screen))
        self._secrets += [step.secret] if step.secret else []

    def conclude(self, test: str, outcome: str, error: str | None = None) -> None:
        """A failure stands, whatever follows it. A test that took no step is left out."""
        if record := self._tests.get(test):
            record.outcome = "failed" if record.outcome == "failed" else outcome
            record.errors += [error] if error else []

    def write(self) -> None:
        self._check_path()
        tests = sorted(self._tests.items(), key=lambda item: item[1].outcome != "failed")
        outcomes = [test.outcome for _, test in tests]
        counts = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in dict.fromkeys(outcomes))
        body = "\n".join(self._test(name, test, index == 0) for index, (name, test) in enumerate(tests))
        page = f"{_START}{_HEAD}<h1>VGA test report</h1>\n<p>{counts or 'No test took a step.'}</p>\n{body}\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(page.encode(errors="replace"))

    def _check_path(self) -> None:
        """`--vga-report test_app.py`, with the file's name forgotten, must not destroy the tests."""
        if self.path.exists() and not (
            self.path.is_file() and self.path.read_bytes().startswith(_START.encode())
        ):
            raise FileExistsError(f"{self.path} exists, and is not a VGA report. Give another name.")

    def _test(self, name: str, test: _Test, first: bool) -> str:
        steps = []
        typed: list[Secret] = []
        for step, screen in test.steps:
            # A field's place means something only in the test that typed there, and from then on.
            secrets = [*(Secret(secret.text) for secret in self._secrets), *typed]
            steps.append(self._step(step, screen, secrets))
            typed += [step.secret] if step.secret else []
        shown = [step.error for step, _ in test.steps if step.error]
        errors = shown + [error for error in test.errors if not any(one in error for one in shown)]
        return (
            f"<details{' open' if first or test.outcome == 'failed' else ''}>"
            f'<summary class="{test.outcome}"><b>{test.outcome}</b> {self._text(name)}</summary>\n'
            f"<ol>{''.join(steps)}</ol>{''.join(f'<pre>{self._text(error)}</pre>' for error in errors)}"
            "</details>"
        )

    def _step(self, step: Step, screen: tuple[bytes, Document] | None, secrets: list[Secret]) -> str:
        picture = "<p><small>No screenshot was read.</small></p>"
        if screen:
            image, document = screen
            hidden = places(document, secrets)
            drawn = marked(image, document.size[0], hidden=hidden, boxes=step.boxes, path=step.path)
            picture = (
                f'<img alt="The screen" src="data:image/jpeg;base64,{base64.b64encode(drawn).decode()}">'
            )
        return (
            f'<li class="{"failed" if step.error else "passed"}"><b>{step.action}</b> '
            f"{self._text(step.subject)} <small>{step.seconds:.1f} s</small>"
            f"{picture}<p>{'Failed' if step.error else self._text(step.result)}</p></li>\n"
        )

    def _text(self, text: str) -> str:
        return html.escape(redact(text, self._secrets))
