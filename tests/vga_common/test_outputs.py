import os
import shutil
from pathlib import Path

import pytest

from vga_common import outputs
from vga_common.errors import InputError
from vga_common.outputs import OutputFolder, check_output, replacing


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.txt").write_text("mine")


def write(text, command="tool", **options):
    with OutputFolder(Path("out"), command, ["a.txt"], **options).writing("a.txt") as partial:
        partial.write_text(text)


@pytest.mark.parametrize("name", ["mine.txt", "soft", "hard", "here/mine.txt", "new/../mine.txt"])
def test_an_input_is_refused_under_any_name(name):
    Path("soft").symlink_to("mine.txt")
    Path("here").symlink_to(".")
    Path("hard").hardlink_to("mine.txt")
    with pytest.raises(InputError, match="would overwrite the input"):
        check_output(Path(name), [None, Path("missing"), Path("mine.txt").resolve()])


def test_a_named_file_is_replaced_whole_and_keeps_its_mode_and_its_links():
    Path("mine.txt").chmod(0o600)
    Path("soft.txt").symlink_to("mine.txt")
    Path("backup").hardlink_to("mine.txt")
    with pytest.raises(ZeroDivisionError), replacing(Path("soft.txt")) as partial:
        partial.write_text("half")
        raise ZeroDivisionError
    assert Path("mine.txt").read_text() == "mine"
    with replacing(Path("soft.txt")) as partial:
        partial.write_text("new")
    found = {path.name: path.read_text() for path in Path().iterdir()}
    assert found == {"mine.txt": "new", "soft.txt": "new", "backup": "mine"}
    assert Path("mine.txt").stat().st_mode & 0o777 == 0o600


def test_a_device_is_written_in_place():
    with replacing(Path(os.devnull)) as path:
        assert path == Path(os.devnull)


def test_a_command_replaces_its_own_file_even_in_a_copied_folder():
    write("one")
    shutil.copytree(Path("out").rename("elsewhere"), "out", copy_function=shutil.copyfile)
    write("two")
    assert Path("out/a.txt").read_text() == "two"


@pytest.mark.parametrize("case", ["foreign", "edited", "other command", "link", "dangling", "input"])
def test_any_other_file_is_refused(case):
    file = Path("out/a.txt")
    write("one", "other" if case == "other command" else "tool")
    if case == "foreign":
        shutil.rmtree(Path("out", outputs.STAMPS))
    elif case == "edited":
        file.write_text("One")
    elif case in ("link", "dangling"):
        file.rename("kept.txt")
        file.symlink_to("../kept.txt" if case == "link" else "../nothing")
    for folder in ("out", "new/../out"):
        with pytest.raises(InputError, match=r"a\.txt would"):
            OutputFolder(Path(folder), "tool", ["a.txt"], [file] * (case == "input"))


def test_a_file_that_was_edited_during_the_work_is_kept():
    write("one")
    folder = OutputFolder(Path("out"), "tool", ["a.txt"])
    Path("out/a.txt").write_text("edited")
    with pytest.raises(InputError, match="changed since"), folder.writing("a.txt") as partial:
        partial.write_text("two")
    assert Path("out/a.txt").read_text() == "edited"


def test_a_file_with_no_stamp_is_known_by_its_content():
    Path("out").mkdir()
    Path("out/a.txt").write_text("one")
    with pytest.raises(InputError):
        write("2", recognize=lambda path: int(path.read_text()) > 0)
    write("2", recognize=lambda path: path.read_text() == "one")
    assert Path("out/a.txt").read_text() == "2"


@pytest.mark.parametrize("renames", range(3))
def test_a_write_that_was_stopped_at_any_step_can_be_repeated(monkeypatch, renames):
    write("one")
    rename, left = outputs._rename, list(range(renames))
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(outputs, "_rename", lambda *paths: (left.pop(), rename(*paths)))
        write("two")
    write("three")
    assert Path("out/a.txt").read_text() == "three"


def test_a_whole_folder_is_replaced_only_as_it_was_written():
    for name in ("old", "new"):
        with OutputFolder(Path("out"), "tool", ["model"]).writing("model") as partial:
            partial.mkdir()
            (partial / name).touch()
    assert [path.name for path in Path("out/model").iterdir()] == ["new"]
    with pytest.raises(InputError, match="overwrite the input"):
        OutputFolder(Path("out"), "tool", ["model"], [Path("out/model/new")])
    Path("out/model/notes").touch()
    with pytest.raises(InputError, match="changed since"):
        OutputFolder(Path("out"), "tool", ["model"])
