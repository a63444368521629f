import base64
import json
import math
import re
import time

import pytest
from typer import Typer
from typer.testing import CliRunner

from app.cli.evaluate import evaluate
from loadtest.benchmarks.store import synthetic_checkpoint
from model_store import resolve
from model_store.records import FULL_PATH, Unconfirmed, fastest_accurate_path, trust_in_points
from model_store.store import Store
from screens.grounding.replies.taps import ONLY_THE_MODEL
from tests.support.images import labels
from tests.training.evaluation.scripted import SCREEN, scripted, write_dataset
from vga_common.errors import InputError

QUESTIONS = [{"question": f"q{n}", "answers": ["yes"]} for n in range(3)]
BENCH = [{"question": "How do I pay?", "reference": "Tap Place order."}]
LISTS = [{"schema": {"type": "array"}, "data": ["Pad Thai"]}]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `vga eval` on some rows, and gives results.json if there is one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VGA_STORE", str(tmp_path / "store"))
    monkeypatch.setattr(resolve, "user_folder", lambda *_: tmp_path / "pulled")
    cli = Typer()
    cli.command()(evaluate)

    def run(rows, *flags):
        arguments = [str(write_dataset(tmp_path, rows)), "--out", "out", *flags]
        outcome = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        results = tmp_path / "out/results.json"
        return json.loads(results.read_text()) if results.exists() else None

    return run


def values(results):
    return {name: figure["value"] for name, figure in results["metrics"].items()}


def right(_):
    return {"short_answer": "yes"}


def failing_on(question, status):
    return lambda fields: status if fields["question"] == question else right(fields)


def test_grounding_scores_and_draws_its_misses(run, tmp_path):
    def tap(x, status):
        return {"status": status, "target": {"tap": [x, 5], "bounds": [x, 0, x + 9, 9], "confidence": 0.9}}

    replies = {
        "hit": tap(25, "grounded"),
        "guess": tap(5, "unverified"),
        "gave up": {"status": "not_on_screen"},
        "made up": tap(5, "grounded"),
        "not there": {"status": "not_on_screen"},
    }
    kinds = dict(zip(replies, ["text", "icon", "icon", "absent", "absent"], strict=True))
    boxes = [[0, 0, 10, 10], [20, 0, 30, 10]]
    rows = [{"question": q, "kind": k, "boxes": [] if k == "absent" else boxes} for q, k in kinds.items()]
    with scripted(lambda fields: replies[fields["question"]]) as server:
        results = run(rows, "--url", server.url)
    assert values(results) == {
        "accuracy": 60,
        "accuracy/kind/text": 100,
        "accuracy/kind/icon": 50,
        "accuracy/kind/absent": 50,
        "grounded_precision": 50,
        "grounded_precision/kind/text": 100,
        "grounded_precision/kind/absent": 0,
        "grounded_coverage": 33.33,
        "grounded_coverage/kind/text": 100,
        "grounded_coverage/kind/icon": 0,
        "grounded_share": 66.67,
        "wrongly_absent": 33.33,
    }
    assert results["calibration"]["error"] == 23.33
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<article>") == 2 and "<h3>made up" in page and "<h3>gave up" in page
    made_up, gave_up = page.split("<article>")[1:]
    assert "<dd>set.jsonl, line 4</dd>" in made_up and "<dt>expected</dt><dd>not_on_screen</dd>" in made_up
    assert "<dd>set.jsonl, line 3</dd>" in gave_up and "a tap in [0, 0, 10, 10] or [20, 0, 30, 10]" in gave_up


def test_confident_mistakes_come_first(run, tmp_path):
    replies = {
        "undecided": {},
        "false alarm, guessed": {"verdict": False},
        "false alarm, proved": {"verdict": False, "status": "grounded"},
        "false pass, guessed": {"verdict": True},
        "false pass, proved": {"verdict": True, "status": "grounded"},
    }
    with scripted(lambda fields: replies[fields["question"]]) as server:
        run([{"statement": name, "true": "pass" not in name} for name in replies], "--url", server.url)
    page = (tmp_path / "out/report.html").read_text()
    assert re.findall("<h3>(.*)</h3>", page) == [*replies][::-1]
    assert re.findall("expected</dt><dd>(.*?)<", page) == ["false"] * 2 + ["true"] * 3


def test_screenqa_rewards_only_a_right_abstention(run):
    rows = [{"question": q, "answers": [a]} for q in ("say", "pass") for a in ("yes sir", "<no answer>")]
    with scripted(lambda f: right(f) if f["question"] == "say" else {"status": "not_on_screen"}) as server:
        results = run(rows, "--url", server.url)
    assert values(results) == {"f1": 41.67, "f1/answerable": 33.33, "f1/unanswerable": 50}


def test_an_undecided_statement_is_wrong(run):
    rows = [{"statement": said, "true": False} for said in ("null", "null", "true", "false")]
    with scripted(lambda fields: {"verdict": json.loads(fields["question"])}) as server:
        results = run(rows, "--url", server.url)
    assert values(results) == {"accuracy": 25, "accuracy/false": 25, "false_passes": 25, "undecided": 50}
    assert server.requests[0]["task"] == "check"


def test_both_kinds_of_wrong_verdict_are_given_by_group_with_their_reasons(run, tmp_path):
    cases = [("iOS", "true", False), ("iOS", "true", True), ("web", "false", True), ("web", "null", True)]
    rows = [{"group": group, "statement": said, "true": true} for group, said, true in cases]
    with scripted(lambda f: {"verdict": json.loads(f["question"]), "reason": "The tip is $2."}) as server:
        scores = values(run(rows, "--url", server.url))
    assert {name: score for name, score in scores.items() if "/group/" in name} == {
        "accuracy/group/ios": 50,
        "false_passes/group/ios": 100,
        "false_alarms/group/ios": 0,
        "accuracy/group/web": 0,
        "false_alarms/group/web": 50,
    }
    page = (tmp_path / "out/report.html").read_text()
    assert "By group" in page and page.count("The tip is $2.") == 3


def test_grounded_answers_have_an_f1_of_their_own(run):
    with scripted(lambda f: right(f) | {"status": "grounded"} if f["question"] == "q0" else {}) as server:
        scores = values(run(QUESTIONS, "--url", server.url))
    assert (scores["f1"], scores["grounded_f1"]) == (33.33, 100)


def test_extract_is_scored_on_the_replys_data(run):
    rows = [*LISTS, LISTS[0] | {"question": "the dishes", "data": ["Pad Thai", "Rice"]}]
    with scripted(lambda _: {"data": ["PADTHAI"], "status": "grounded"}) as server:
        assert values(run(rows, "--url", server.url)) == {"exact": 50, "grounded_exact": 50}
    sent = [(f["task"], f["question"], json.loads(f["schema"])) for f in server.requests]
    assert sent == [("extract", question, {"type": "array"}) for question in ("", "the dishes")]


def test_options_and_the_key_reach_the_gateway(run, tmp_path, monkeypatch):
    monkeypatch.setenv("VGA_API_KEY", "k")
    (tmp_path / "dump.xml").write_text("<hierarchy/>")
    rows = [row | {"hierarchy": "dump.xml"} for row in QUESTIONS]
    flags = ["--task", "auto", "--resolution", "336", "--no-screen-text", "--no-hierarchy"]
    with scripted(right) as server:
        run(rows, "--url", server.url, "--limit", "1")
        run(rows, "--url", server.url + "/v1/", "--limit", "1", *flags)
    common = {"image": SCREEN.read_bytes(), "question": "q0"}
    assert server.requests == [
        common | {"task": "answer", "resolution": "auto", "hierarchy": "<hierarchy/>"},
        common | {"task": "auto", "resolution": "336", "screen_text": "false"},
    ]
    assert server.keys == {"Bearer k"}


def test_a_failed_row_blocks_the_score_and_only_it_is_asked_again(run, tmp_path):
    with scripted(failing_on("q1", 500)) as server:
        with pytest.raises(InputError, match=r"1 of 3 rows failed.*line 2.*500: injected"):
            run(QUESTIONS, "--url", server.url)
        [journal] = (tmp_path / "out").iterdir()
        journal.write_text(journal.read_text()[:-5])  # As a kill would leave it.
        server.script = right
        assert values(run(QUESTIONS, "--url", server.url))["f1"] == 100
        assert [fields["question"] for fields in server.requests[3:]] == ["q1", "q2"]
        run(QUESTIONS, "--url", server.url)
        assert len(server.requests) == 8


@pytest.mark.parametrize("change", ["model", "version", "release", "settings", "dataset"])
def test_resuming_never_mixes_two_runs(run, change):
    with scripted(failing_on("q2", 500)) as server:
        with pytest.raises(InputError):
            run(QUESTIONS, "--url", server.url)
        server.script = right
        setattr(server, change, "other")
        rows = QUESTIONS[::-1] if change == "dataset" else QUESTIONS
        run(rows, "--url", server.url, *["--screen-text"] * (change == "settings"))
    assert len(server.requests) == 6


def test_failures_count_as_misses_only_when_asked_and_are_reported(run):
    with scripted(failing_on("q1", 400)) as server:
        results = run(QUESTIONS, "--url", server.url, "--count-failures")
    assert values(results)["f1"] == 66.67
    assert results["notes"] == ["Failed requests, counted as misses: 1."]


def test_a_busy_gateway_is_asked_again(run):
    busy = [429, 503]
    with scripted(lambda fields: busy.pop() if busy else right(fields)) as server:
        assert values(run(QUESTIONS, "--url", server.url))["f1"] == 100


@pytest.mark.parametrize(
    ("said", "message"), [(401, "VGA_API_KEY"), ({"model": {"name": "m", "version": "new"}}, "model changed")]
)
def test_a_fault_that_every_row_would_meet_stops_the_run(run, said, message):
    with scripted(lambda _: said) as server, pytest.raises(InputError, match=message):
        run(QUESTIONS, "--url", server.url)
    assert len(server.requests) == 1


def test_gui_bench_has_a_score_only_with_a_judge(run, monkeypatch):
    monkeypatch.setenv("VGA_API_KEY", "gateway")
    monkeypatch.setenv("OPENAI_API_KEY", "openai")
    marks = iter([10, 7, 7])
    with (
        scripted(lambda _: {"answer": "Tap it."}) as server,
        scripted(lambda _: f"Score: {next(marks)}") as judge,
    ):
        unjudged = run(BENCH, "--url", server.url)
        assert values(run(BENCH, "--url", server.url, "--judge-url", judge.url)) == {"judge": 80}
    assert (unjudged["metrics"], unjudged["rows"][0]["reply"]["answer"]) == ({}, "Tap it.")
    assert judge.keys == {"Bearer none"}


def test_the_baseline_gets_the_file_as_it_is_and_a_screens_rows_together(run, tmp_path):
    (tmp_path / "other.png").write_bytes(SCREEN.read_bytes())
    rows = [QUESTIONS[0], QUESTIONS[1] | {"image": "other.png"}, QUESTIONS[2]]
    with scripted(lambda _: "Yes.") as server:
        flags = ["--baseline-prompt", r"{x}\n{question}", "--concurrency", "1"]
        assert values(run(rows, "--baseline-url", server.url, *flags))["f1"] == 100
    contents = [body["messages"][0]["content"] for body in server.requests]
    assert [text["text"] for _, text in contents] == ["{x}\nq0", "{x}\nq2", "{x}\nq1"]
    url = "data:image/png;base64," + base64.b64encode(SCREEN.read_bytes()).decode()
    assert contents[0][0]["image_url"]["url"] == url
    assert (server.requests[0]["temperature"], server.requests[0]["max_tokens"]) == (0, 48)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (QUESTIONS, "--url URL --record", "needs a version from the store"),
        (QUESTIONS, "--url URL --model m", "leave out --model"),
        (QUESTIONS, "--url URL --judge-url URL", "this is screenqa"),
        (QUESTIONS, "--url nonsense", "Cannot reach"),
        (QUESTIONS, "--baseline-url URL --resolution 336", "for a gateway"),
        (QUESTIONS, "--baseline-url URL --baseline-prompt Hello", "must contain"),
        (QUESTIONS, "--url URL --task extract", "rows that have a `schema`"),
        (LISTS, "--url URL --task answer", "rows that have a `schema`"),
        (LISTS, "--url URL --record", "none takes part"),
        (LISTS, "--baseline-url URL", "no `data`"),
        ([{"schema": {"type": "object"}, "data": {}}], "--url URL", "line 1.*without `properties`"),
        (BENCH, "--url URL --record", "needs a score"),
        ([{"question": "q", "boxes": []}], "--baseline-url URL", "config, which was not found"),
    ],
)
def test_refusals_come_before_any_work(run, rows, flags, message):
    with scripted(right) as server, pytest.raises(InputError, match=message):
        run(rows, *flags.replace("URL", server.url).split())
    assert not server.requests


def test_record_stores_every_path_or_none(run, tmp_path):
    def needs_detail(fields):
        if "messages" in fields:
            return "yes"
        time.sleep(0.1 * (fields["resolution"] == "anyres"))
        return right(fields) if fields["resolution"] == "anyres" or fields["screen_text"] == "true" else {}

    store = Store()
    with scripted(lambda fields: 500 if fields["resolution"] == "anyres" else needs_detail(fields)) as server:
        server.version = store.add(synthetic_checkpoint(tmp_path / "checkpoint"), "m").version
        with pytest.raises(InputError, match="rows failed"):
            run(QUESTIONS, "--url", server.url, "--record")
        assert not store.evaluations("m", server.version)
        server.script = needs_detail
        run(QUESTIONS, "--url", server.url, "--record")
    assert len(server.requests) == 15
    recorded = store.evaluations("m", server.version)
    paths = [(e.resolution, e.screen_text, e.score) for e in recorded]
    assert paths == [("336", True, 100), ("336", False, 0), ("anyres", False, 100)]
    assert fastest_accurate_path(recorded, "answer") == ("336", True)
    assert {(e.own.score, e.own.blind) for e in recorded} == {(100, 100)}


def test_record_compares_no_paths_where_the_model_never_ran(run, tmp_path):
    store, settled = Store(), {"short_answer": "yes", "usage": {"prompt_tokens": 0}}
    with scripted(lambda fields: "yes" if "messages" in fields else settled) as server:
        server.version = store.add(synthetic_checkpoint(tmp_path / "checkpoint"), "m").version
        run(QUESTIONS, "--url", server.url, "--record")
    assert [(e.resolution, e.screen_text) for e in store.evaluations("m", server.version)] == [
        ("anyres", False)
    ]


def test_record_measures_the_odds_that_pass_two_false_statements_in_a_hundred(run, tmp_path):
    def script(fields):
        if "messages" not in fields:
            return {"verdict": False}
        assert (fields["logprobs"], fields["top_logprobs"]) == (True, 10)
        yes = int(fields["messages"][0]["content"][1]["text"].partition("?")[0]) / 100
        top = [{"token": "Yes", "logprob": math.log(yes)}, {"token": "No", "logprob": math.log(1 - yes)}]
        return "Yes", {"content": [{"top_logprobs": top}]}

    store = Store()
    rows = [{"statement": f"{n}?", "true": False} for n in [99, 90, 80] + [10] * 97]
    with scripted(script) as server:
        server.version = store.add(synthetic_checkpoint(tmp_path / "checkpoint"), "m").version
        run([*rows, {"statement": "99?", "true": True}], "--url", server.url, "--record")
    [recorded] = store.evaluations("m", server.version)
    assert (recorded.resolution, recorded.screen_text) == ("anyres", False)
    assert recorded.own.passes_above == pytest.approx(math.log(80 / 20), abs=0.01)


def test_record_counts_only_the_points_that_the_screen_left_open(run, tmp_path):
    def script(fields):
        if "messages" in fields:
            return "<0.1, 0.1>"
        if fields["question"] == "gone":
            return {"status": "not_on_screen"}
        reason = {"sure": None, "covered": "Save is covered."}.get(fields["question"], ONLY_THE_MODEL[0])
        return {"target": {"tap": [5, 5] if fields["question"] == "open" else [30, 30]}, "reason": reason}

    present = ["open"] * 97 + ["open and wrong"] * 2 + ["sure", "covered"] * 5
    rows = [{"question": question, "boxes": [[0, 0, 10, 10]]} for question in present]
    rows += [{"question": question, "boxes": []} for question in ["gone"] * 19 + ["made up"]]
    for number in range(20):
        (tmp_path / f"s{number}.png").write_bytes(labels({}, (40, 40)))
    store = Store()
    with scripted(script) as server:
        server.version = store.add(synthetic_checkpoint(tmp_path / "checkpoint"), "m").version
        flags = "--url", server.url, "--record", "--resolution=anyres", "--no-screen-text"
        run([row | {"image": f"s{n % 20}.png"} for n, row in enumerate(rows)], *flags)
    [recorded] = store.evaluations("m", server.version)
    assert recorded.own.unconfirmed == Unconfirmed(points=100, right=97, screens=20, absent=20)
    assert trust_in_points([recorded], FULL_PATH) == 0.97


def test_a_real_gateway_is_scored(run, gateway):
    rows = [json.loads(line) for line in SCREEN.with_name("grounding.jsonl").read_text().splitlines()]
    rows = [row | {"question": "Tap Change password"} if row["kind"] == "absent" else row for row in rows]
    scores = values(run(rows, "--url", gateway))
    assert scores["accuracy/kind/text"] == scores["accuracy/kind/absent"] == 100


@pytest.mark.slow
def test_without_a_url_it_starts_the_embedded_model(run):
    assert values(run([{"question": "What is the total?", "answers": ["$24.50"]}]))["f1"] == 100
