"""The runner, on pages of our own. The suites themselves are measurements, and do not run here."""

import json
from pathlib import Path

import pytest
from PIL import Image

from loadtest import flows
from loadtest.flows.__main__ import main
from loadtest.flows.suite import Expect, load
from tests.support.pages import HEAD, SETTINGS, SIGN_IN

GOOD = """
  - name: good
    start: /in.html
    steps:
      - {type: user@example.com, into: the Email field, hits: "#email"}
      - {tap: the Continue button, hits: button}
      - expect: The total is $24.50
        holds: {"p:last-child": Total $24.50}
        bugs:
          - {kind: digit, at: "p:last-child", old: "24", new: "42"}
          - {kind: missing, at: "p:last-child"}
  - name: long
    start: /long.html
    steps:
      - {scroll_to: the Continue button, hits: button}
"""
# Each step's words mean something other than its selector, so that VGA fails however good it is.
MISLEADING = """
  - name: misleading
    start: /in.html
    steps:
      - {type: tulip-Mango7, into: the Email field, hits: "#password"}
      - {tap: the Log out button, hits: button}
      - expect: The total is $24.50
        holds: {h2: Your order}
        bugs:
          - {kind: word, at: h2, old: Your, new: My}
"""
UNSOUND = """
  - name: harmless bug
    start: /in.html
    steps:
      - {expect: There is a heading, holds: {h2: 1}, bugs: [{kind: word, at: h2, old: back, new: home}]}
  - name: unseen bug
    start: /in.html
    steps:
      - {expect: It is plain, holds: {"h2:not(.x)": 1}, bugs: [{kind: toggle, at: h2, classes: [x]}]}
"""


@pytest.fixture
def run(tmp_path):
    def run(text, *options):
        (tmp_path / "in.html").write_text(HEAD + SIGN_IN)
        (tmp_path / "long.html").write_text(HEAD + SETTINGS)
        (tmp_path / "shop.yaml").write_text(f"app: {{folder: .}}\nflows:{text}")
        status = main(["--suite", str(tmp_path), "--out", str(tmp_path / "out"), *options])
        return status, json.loads((tmp_path / "out" / "results.json").read_text())

    return run


@pytest.mark.parametrize(("name", "least"), [("first", (20, 150, 50)), ("fresh", (10, 75, 25))])
def test_a_suite_loads_with_enough_flows_steps_and_bugs(name, least):
    every = [flow for file in load(Path(flows.__file__).parent / name).values() for flow in file.flows]
    steps = [step for flow in every for step in flow.steps]
    bugs = [bug for step in steps if isinstance(step, Expect) for bug in step.bugs]
    assert all(len(found) >= count for found, count in zip((every, steps, bugs), least, strict=True))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [(GOOD, ["--only", "nothing"], "No flow has 'nothing'"), (" [{name: a}]", [], "is not a file of flows")],
)
def test_bad_input_is_named(run, capsys, text, options, message):
    with pytest.raises(SystemExit):
        run(text, *options)
    assert message in capsys.readouterr().err


@pytest.mark.browser
def test_the_dom_alone_proves_flows_and_refuses_bugs_that_show_nothing(run):
    status, results = run(GOOD + UNSOUND, "--dom-only")
    assert status == 1 and [flow["finished"] for flow in results["flows"]] == [True, True, False, False]
    harmless, unseen = (flow["steps"][0]["reason"] for flow in results["flows"][2:])
    assert "still holds" in harmless and "changes no pixel" in unseen


@pytest.mark.browser
def test_vga_is_judged_and_its_failures_are_saved(run, gateway, tmp_path):
    status, results = run(GOOD + MISLEADING, "--url", gateway)
    outcomes = [[step["outcome"] for step in flow["steps"]] for flow in results["flows"]]
    assert outcomes == [["right"] * 3, ["right"], ["wrong", "refused", "right"]]
    totals = results["totals"]
    assert (status, totals["flows_finished"]) == (1, 2)
    assert (totals["bugs_planted"], totals["bugs_passed_wrongly"]) == (3, 1)
    failures = tmp_path / "out" / "failures"
    names = [path.stem.removeprefix("shop-misleading-") for path in sorted(failures.glob("*.png"))]
    assert names == ["01", "02", "03-bug1"]
    assert Image.open(failures / "shop-misleading-01.png").width == 1082
    passed = (failures / "shop-misleading-03-bug1.txt").read_text()
    assert passed.startswith("PASSED WRONGLY") and "My order" in passed

    status, results = run(GOOD + MISLEADING, "--url", gateway, "--only", "shop: long")
    assert (status, results["totals"]["flows"]) == (0, 1) and not any(failures.iterdir())
