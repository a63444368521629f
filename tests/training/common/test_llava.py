import json

import pytest

from tests.training.support import read_samples
from training.common.llava import find_image
from vga_common.errors import InputError


def sample_file(tmp_path, *turns):
    path = tmp_path / "data.json"
    conversations = [{"from": speaker, "value": value} for speaker, value in turns]
    path.write_text(json.dumps([{"id": 7, "image": "a.jpg", "conversations": conversations, "extra": 1}]))
    return path


def test_exchanges_lose_the_image_mark_wherever_it_stands(tmp_path):
    turns = ("human", "<image>\nWho?"), ("gpt", "Ada"), ("human", "Where?\n<image>"), ("gpt", "Top")
    [sample] = read_samples(sample_file(tmp_path, *turns))
    assert sample.exchanges == [("Who?", "Ada"), ("Where?", "Top")]


@pytest.mark.parametrize("speakers", ["gpt human", "human human", "human gpt human"])
def test_turns_must_alternate(tmp_path, speakers):
    with pytest.raises(InputError, match="item 1: turns must alternate"):
        read_samples(sample_file(tmp_path, *[(speaker, "x") for speaker in speakers.split()]))


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("location/0000002.jpg", "2.jpg"),
        ("location/0000002.jpg", "location/0000002.jpg"),
        ("location/0000002.jpg", "0000002.jpg"),
        ("2", "2.jpg"),
        ("2", "0000002.png"),
        ("0000000.jpg", "0.jpg"),
        ("shots\\home.png", "shots/home.png"),
    ],
)
def test_finds_images(tmp_path, name, stored):
    (tmp_path / stored).parent.mkdir(exist_ok=True)
    (tmp_path / stored).touch()
    assert find_image(name, tmp_path) == tmp_path / stored


@pytest.mark.parametrize("name", ["home.png", "1.png"])
def test_another_folders_screen_is_not_taken(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match="--images"):
        find_image(f"other_app/{name}", tmp_path)
