import json
import shutil

import pytest

from loadtest.benchmarks import planted
from tests.training.data.support import FILES
from vga_common.errors import InputError


def sample(name, question, answer, image="0000002.jpg"):
    turns = [{"from": "human", "value": question}, {"from": "gpt", "value": answer}]
    return {"id": name, "image": image, "conversations": turns}


@pytest.fixture
def check(screens, built, tmp_path, vga):
    """Laid out as the paper's files are, with Rico's own names for the images."""
    (tmp_path / "rico").mkdir()
    shutil.copy(screens / "bank__1.png", tmp_path / "rico" / "2.png")
    (tmp_path / "rico" / "3.png").write_bytes(b"not an image")

    def run(rows, *options):
        text = json.dumps(rows, indent=2).replace("\n", "\r\n")
        (tmp_path / "ins.json").write_text(text, encoding="utf-8-sig")
        return vga(
            "check",
            tmp_path / "ins.json",
            "--images",
            tmp_path / "rico",
            "--cache",
            built / "cache",
            *options,
        )

    return run


def test_a_build_passes(built, vga):
    result = vga("check", built / "advanced.json")
    assert result.exit_code == 0
    assert result.stdout.count("\n") == 1


def test_planted_errors_are_caught(built):
    results = planted.caught([built / name for name in FILES])
    assert results.pop(planted.UNTOUCHED)[0] == 0
    named, total = map(sum, zip(*results.values(), strict=True))
    assert total > 20
    assert named >= 0.9 * total  # Of so few, one swap that is still true is four points.


def test_every_fault_is_named_with_its_sample(check):
    ask = "<image>\nWhat do I tap?"
    result = check(
        [
            sample(1, ask, 'The green "Continue" button at <0.5, 0.55>.', "location/0000002.jpg"),
            sample("red", ask, 'The red "Continue" button.'),
            sample("unmarked", "What do I tap?", "That."),
            sample("lost", ask, "That.", "9.jpg"),
            sample("broken", ask, "That.", "3.jpg"),
            sample("blank\n", ask, " "),
            {"id": "mute", "image": "2.png", "conversations": [{"from": "gpt", "value": "Hi."}] * 2},
            sample("words", "What is two and two?", "Four.", None),
        ]
    )
    assert result.exit_code == 1
    expected = [
        'item 2 (id red): color: answer 1: "Continue" is not red, but green',
        "item 3 (id unmarked): format: <image> must be in the first turn",
        "item 4 (id lost): image: The image '9.jpg' is not in",
        "item 5 (id broken): image: ",
        "item 6 (id blank\\n): format: turn 2 is empty",
        "item 7 (id mute): format: turns must alternate",
        "2 of 8 samples pass.",
    ]
    assert [
        line[: len(start)] for line, start in zip(result.stdout.splitlines(), expected, strict=True)
    ] == expected


def test_warnings_do_not_fail(check):
    result = check([sample(1, "<image>\nWhat now?", 'Tap "Continue".')] * 2)
    assert result.exit_code == 0
    assert "item 1 (id 1): warning: no_referent" in result.stdout
    assert "item 2 (id 1): warning: duplicate_id" in result.stdout


def test_the_form_alone_can_be_checked(check):
    assert check([sample(1, "<image>\nWhat now?", 'The red "Nope" text.')], "--no-referents").exit_code == 0


def test_a_file_that_is_not_json_is_named_with_its_line(tmp_path, vga):
    (tmp_path / "cut.json").write_text('[\n{"id": 1,')
    with pytest.raises(InputError, match=r"cut\.json, line 2"):
        vga("check", tmp_path / "cut.json")
