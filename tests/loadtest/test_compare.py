import io
from contextlib import nullcontext

import gguf
import pytest
from PIL import Image

from loadtest.benchmarks.compare import launch, report
from loadtest.benchmarks.compare import results as r
from loadtest.benchmarks.compare.contenders import Gateway, Peer, Stream
from loadtest.benchmarks.compare.inputs import Screens, hierarchy
from loadtest.benchmarks.compare.results import Contender, Results
from loadtest.benchmarks.compare.turn import Turn
from loadtest.benchmarks.compare.workloads import long_answer, repeated_share, visit
from screens.hierarchy import parse_hierarchy
from screens.screen import Screen
from tests.support.drawn import sign_in


def results_of(contenders):
    return Results(
        "a model on a CPU", "hash", {name: Contender(rows=rows) for name, rows in contenders.items()}
    )


@pytest.fixture
def screens(tmp_path):
    Image.new("RGB", (54, 96), "white").save(file := tmp_path / "screen.png")
    return Screens([file])


class Instant(Peer):
    def chat(self, messages, max_tokens=1):
        return Stream(2.0, 3.0, 11, "some words")


def test_the_best_peer_is_chosen_for_each_row():
    results = results_of(
        {
            r.STOCK: {r.NEW: [20, 24, 90]},
            r.TUNED: {r.NEW: [9], r.LONG: [30]},
            r.LLAMA: {r.NEW: [12], r.LONG: [10]},
            r.ON_VLLM: {r.NEW: [3], r.ANYRES: [6], r.LONG: [20]},
            r.LOCAL: {r.NEW: [1]},
        }
    )
    assert results.ratios(r.ON_VLLM, r.NEW) == (8, 3)
    assert results.ratios(r.ON_VLLM, r.ANYRES) == (4, 1.5)
    assert results.ratios(r.ON_VLLM, r.LONG) == (None, 0.5)
    assert "| New screen | 24 (20-90) | 9 | 12 | 3 **8.0x / 3.0x** | 1 **24.0x / 9.0x** |" in report.table(
        results
    )


def test_cpu_is_a_mean_and_counts_have_no_ratio():
    rows = {r.FRONT_CPU: [1, 1, 4], r.GENERATED: [100]}
    table = report.table(results_of({r.ON_VLLM: rows, r.STOCK: {r.FRONT_CPU: [4], r.GENERATED: [9]}}))
    assert f"| {r.FRONT_CPU} | 4 | 2 (1-4) **2.0x / 2.0x** |" in table
    assert f"| {r.GENERATED} | 9 | 100 |" in table


def test_growth_in_time_stands_beside_growth_in_size():
    rows = {r.HIERARCHY.format(500): [0.1], r.HIERARCHY.format(5000): [1.2]}
    assert "| 0.1 | 1.2 | 12.0x | 10x |" in report.table(results_of({r.LOCAL: rows}))


def test_a_slow_peer_skips_only_what_a_far_faster_one_has_run():
    results = results_of(
        {r.TUNED: {r.NEW: [10], r.EPISODE: [50]}, r.LLAMA: {r.NEW: [14]}, r.STOCK: {r.NEW: [16]}}
    )
    results.contenders[r.LOCAL] = Contender(rows={r.NEW: [1], r.CROWD: [8]})
    assert results.outrun(r.STOCK, r.EPISODE)
    assert not results.outrun(r.LLAMA, r.EPISODE)
    assert not results.outrun(r.STOCK, r.CROWD)
    results.contenders[r.LLAMA].rows[r.IMAGE_FIRST] = [14]  # It has no prompt cache.
    assert results.outrun(r.LLAMA, r.EPISODE)


def test_a_rerun_replaces_one_contender(tmp_path, screens):
    results_of({r.STOCK: {r.NEW: [20]}, r.LLAMA: {r.LONG: [99]}}).save(file := tmp_path / "times.json")
    (results := results_of({})).resume(file)
    assert Turn(r.LLAMA, results, screens, 2).play(lambda turn: turn.peer(nullcontext(Instant("", ""))))
    assert results.contenders[r.STOCK].rows == {r.NEW: [20]}
    assert results.contenders[r.LLAMA].rows[r.LONG] == pytest.approx([11.9, 11.9])
    assert results.contenders[r.LLAMA].rows[r.EPISODE] == [15]


@pytest.mark.parametrize("other", [Results("another machine", "hash"), Results("a model on a CPU", "other")])
def test_runs_that_differ_are_not_merged(tmp_path, other):
    results_of({}).save(file := tmp_path / "times.json")
    with pytest.raises(ValueError, match="it is of"):
        other.resume(file)


def test_a_peer_that_cannot_run_is_noted_and_loses_nothing(tmp_path, screens):
    results = results_of({r.TUNED: {r.NEW: [9]}})
    for name in (r.TUNED, r.LLAMA):
        turn = Turn(name, results, screens, 1)
        assert not turn.play(lambda turn: turn.peer(launch.llama_cpp(None, None, None, 1024)))
    report.publish(results, report.output_folder(tmp_path, []))
    table = (tmp_path / "table.md").read_text()
    assert "| New screen | 9 |  |" in table
    assert "llama.cpp: Skipped: It needs the base model as GGUF" in table
    assert Image.open(tmp_path / "chart.png").width


@pytest.mark.parametrize(("edge", "stored"), [(1024, 1024), (512, 0)])
def test_the_projector_is_given_the_edge(tmp_path, edge, stored):
    writer = gguf.GGUFWriter(file := tmp_path / "mmproj.gguf", "clip")
    writer.add_vision_image_size(512)
    writer.add_vision_preproc_image_size(2048)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    launch.set_edge(file, edge)
    assert gguf.GGUFReader(file).fields["clip.vision.preproc_image_size"].contents() == stored


def test_a_short_reply_is_extrapolated_and_its_length_kept(screens):
    figures = dict(long_answer(Instant("", ""), screens))
    assert (figures[r.LONG], figures[r.GENERATED]) == (pytest.approx(2 + 99 * 0.1), 11)
    assert repeated_share("a b c d e") == 0
    assert repeated_share("tap it now " * 20) > 0.9


def test_no_screenshot_is_sent_twice(screens):
    first, second = (Image.open(io.BytesIO(screens.next())) for _ in range(2))
    assert first.mode == "RGBA"
    assert first.tobytes() != second.tobytes()
    assert Image.open(io.BytesIO(screens.stacked(250, 54))).size == (54, 250)


@pytest.mark.parametrize("nodes", r.NODES)
def test_a_generated_hierarchy_has_its_size_and_is_believed(nodes):
    screen = Screen(sign_in().shot())
    tree = parse_hierarchy(hierarchy(screen.size, screen.lines, nodes))
    assert len(tree.nodes) == nodes
    assert not screen.with_hierarchy(tree).stale


def test_a_gateways_follow_ups_are_about_a_screen_that_its_model_has_seen(screens):
    sent = []

    class Watched(Gateway):
        def ask(self, image, question):
            sent.append(None)

        def chat(self, messages):
            sent.extend(part["image_url"]["url"] for part in messages[0]["content"] if "image_url" in part)
            return Stream(1.0, 1.0, 1, "")

    assert list(dict(visit(Watched("", ""), screens))) == [r.NEW, r.BY_MODEL, r.IMAGE_FIRST, r.TEXT_FIRST]
    assert sent == [None, *[sent[1]] * 3]
