from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from loadtest.benchmarks import proposals
from loadtest.benchmarks.proposals import FORMS, REFUSAL, SCALE, most_alike
from screens.geometry import Box
from screens.grounding.proposal import read_proposal
from screens.language.encoder import Encoder
from screens.perception.document import Element
from tests.training.evaluation.scripted import write_dataset
from training.common.datasets import Row


def screen_of(texts, size=(1080, 1920), left=100):
    boxes = [Box(left, 100 * i + 50, left + 90, 100 * i + 90) for i in range(len(texts))]
    return SimpleNamespace(
        size=size,
        elements=[Element(box, box, "button", text) for box, text in zip(boxes, texts, strict=True)],
    )


@settings(max_examples=25)
@given(st.integers(400, 3000), st.integers(400, 3000), st.integers(0, 300))
def test_every_form_reads_as_the_element_that_it_means(width, height, left):
    screen = screen_of(["Keep", "Discard"], (width, height), left)
    keep, discard = screen.elements
    written = list(proposals.proposals(screen, Row("", Path(), "Keep it", boxes=(keep.box,)), discard))
    assert len(written) == 2 * len(FORMS) + 1 and written.pop() == (REFUSAL, False, REFUSAL)
    for _, right, said in written:
        meant, read = keep if right else discard, read_proposal(said, SCALE, screen.size)
        assert read.label == meant.text or meant.box.contains(*read.points[0].center), said


def test_a_wrong_proposal_is_on_the_nearest_in_meaning_and_never_on_the_target():
    screen, encoder = screen_of(["Weather", "Delete photo", "Delete album", "Pay by card"]), Encoder()
    present = Row("", Path(), "Get rid of it", boxes=(screen.elements[1].box,))
    assert most_alike(encoder, screen, present).text == "Delete album"
    assert most_alike(encoder, screen, Row("", Path(), "Pay in cash")).text == "Pay by card"


def test_it_prints_each_forms_shares(tmp_path, capsys):
    rows = [
        {"question": "Tap Place order", "boxes": [[48, 1590, 1032, 1728]]},
        {"question": "Tap Change password", "boxes": []},
    ]
    with pytest.raises(typer.Exit):
        proposals.main(write_dataset(tmp_path, rows))
    lines = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if " | " in line]
    assert [line[0] for line in lines[1:]] == [*FORMS, "all"]
    assert lines[1][1] == "100.0% of 1" and lines[1][2].endswith("of 2")
    assert lines[-1][1] == f"100.0% of {len(FORMS)}"
