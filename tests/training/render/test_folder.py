import pytest

from training.render import render
from training.render.folder import Folder, Job, Shot
from training.render.truth import Truth, read_truths
from vga_common.errors import InputError

JOB = Job(split="train", seed=0, twins=1, strings_sha256="a")


def shots(index, jpeg=b"first"):
    blank = {
        "split": "train", "size": (9, 9), "pixel_ratio": 1, "kit": "procedural", "look": "ios",
        "platform": "ios", "theme": "light", "language": "en", "locale": "en_US", "screen_type": "form",
        "elements": [], "groups": [], "records": [],
    }  # fmt: skip
    return [Shot(Truth(name=name, image=f"{name}.jpg", **blank), jpeg) for name in JOB.names(index)]


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "out", JOB)
    folder.claim()
    folder.write(0, shots(0))
    return folder


@pytest.mark.parametrize("name", ["holiday.jpg", "render.json"])
def test_a_folder_of_other_files_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="Choose an empty folder"):
        Folder(tmp_path, JOB).claim()
    assert contents(tmp_path) == {name: b"{}"}


def test_a_file_is_not_a_folder(strings_file):
    with pytest.raises(InputError, match="is not a folder"):
        Folder(strings_file, JOB).claim()


@pytest.mark.parametrize(
    ("name", "value"), [("seed", 1), ("split", "test"), ("twins", 0.5), ("strings_sha256", "b")]
)
def test_other_settings_are_refused(folder, name, value):
    with pytest.raises(InputError, match=f"was rendered with {name}={getattr(JOB, name)}"):
        Folder(folder.path, JOB.model_copy(update={name: value})).claim()


def test_a_second_run_keeps_finished_screens(folder):
    before = contents(folder.path)
    again = Folder(folder.path, JOB)
    again.claim()
    again.write(0, shots(0, b"second"))
    assert [again.lacks(index) for index in (0, 1)] == [False, True]
    assert contents(folder.path) == before
    assert list(read_truths(folder.path)) == [shot.truth for shot in shots(0)]


def test_a_screen_that_was_cut_short_is_written_again(folder):
    def interrupted():
        yield shots(1)[0]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        folder.write(1, interrupted())
    assert folder.lacks(1)
    folder.write(1, shots(1, b"second"))
    assert not folder.lacks(1)
    assert [contents(folder.path)[f"{name}.jpg"] for name in JOB.names(1)] == [b"second"] * 2


def test_a_file_with_a_screens_name_is_not_replaced(folder):
    mine = folder.path / f"{JOB.names(1)[0]}.jpg"
    mine.write_bytes(b"mine")
    with pytest.raises(InputError, match="Move it away"):
        folder.write(1, shots(1))
    assert mine.read_bytes() == b"mine"


def test_the_share_of_twins_is_kept_and_each_has_its_originals_app():
    names = [JOB.model_copy(update={"twins": 0.3}).names(index) for index in range(1000)]
    assert 250 < sum(len(pair) == 2 for pair in names) < 350
    apps = [{name.partition("__")[0] for name in pair} for pair in names]
    assert all(len(app) == 1 for app in apps)
    assert len(set().union(*apps)) == 1000


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"count": 0}, "at least 1"),
        ({"workers": 0}, "at least 1"),
        ({"twins": 2}, "0 to 1"),
        ({"split": "dev"}, "one of"),
    ],
)
def test_bad_options_write_nothing(tmp_path, strings_file, option, message):
    with pytest.raises(InputError, match=message):
        render(
            tmp_path / "out", **{"count": 1, "seed": 0, "split": "train", "strings": strings_file} | option
        )
    assert not (tmp_path / "out").exists()
