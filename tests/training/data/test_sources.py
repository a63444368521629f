import json
import os
import shutil
from pathlib import Path

from PIL import Image

from screens.perception.text import ocr
from screens.perception.text.scripts import reader
from tests.support import drawn
from tests.support.images import encode
from tests.support.saved import HEIC, as_text, by_adb_shell, by_powershell, by_webdriver, untidy
from tests.training.data.support import SIGN_IN_XML, menu
from training.common import sources
from training.common.sources import find_screens

DOT = encode(Image.new("RGB", (1, 1)))


def test_build_reads_files_as_they_were_saved_and_names_the_rest(vga, tmp_path):
    folder = tmp_path / "screens"
    folder.mkdir()
    files = {
        "bank.png": by_adb_shell(encode(drawn.sign_in().image.reduce(2))),
        "bank.xml": by_powershell(""),
        "bank.json": by_powershell(by_webdriver(untidy(SIGN_IN_XML))),
        "food.png": encode(menu("Recipes", "Breakfast", "Dinner", "Save", top=700)),
        "food.xml": b"",
        "IMG_1.HEIC": HEIC,
        "old.bmp": encode(Image.new("RGB", (1, 1)), "BMP"),
        "text.png": as_text(DOT),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    result = vga("build", folder, "--out", tmp_path / "out")
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert (report["screens"]["read"], report["screens"]["with_hierarchy"]) == (2, 1)
    assert not report["unreadable_hierarchies"]
    causes = {name.rpartition("/")[2]: cause for name, cause in report["broken"].items()}
    assert causes.keys() == {"IMG_1.HEIC", "old.bmp", "text.png"}
    assert "Convert it to PNG" in causes["IMG_1.HEIC"] and "PowerShell" in causes["text.png"]
    assert all(name in result.output for name in causes)


def test_no_image_is_passed_over(tmp_path, monkeypatch):
    folder, elsewhere = tmp_path / "screens", tmp_path / "elsewhere"
    for path in (folder / "own", folder / "locked", elsewhere):
        path.mkdir(parents=True)
    for path in (
        folder / "own" / "a.png",
        folder / "Screen 10.42.07",
        folder / "b.jfif",
        elsewhere / "c.png",
    ):
        path.write_bytes(DOT)
    (folder / "notes.txt").write_text("Not a screenshot")
    (folder / "sound.wav").write_bytes(b"RIFF\0\0\0\0WAVE")
    links = {folder / "linked": elsewhere, folder / "again": folder / "own", elsewhere / "loop": elsewhere}
    for link, target in (links | {elsewhere / "up": tmp_path}).items():
        link.symlink_to(target)
    scandir = os.scandir

    def denied(path):  # Permissions would not stop root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denied)
    found = [path.relative_to(folder).as_posix() for path in find_screens(folder)]
    assert found == ["Screen 10.42.07", "b.jfif", "linked/c.png", "locked", "own/a.png"]


def test_cached_text_is_renewed_by_any_reading_code_or_weights(tmp_path, monkeypatch):
    shutil.copytree(Path(ocr.__file__).parent, tmp_path / "text")
    monkeypatch.setattr(ocr, "__file__", str(tmp_path / "text/ocr.py"))
    for name in ("ROUTER", "HEAD"):
        monkeypatch.setattr(reader, name, Path(shutil.copy(getattr(reader, name), tmp_path)))
    for file in (tmp_path / "text/scripts/spelling.py", reader.ROUTER, reader.HEAD):
        before = sources._ocr_version.__wrapped__()
        file.write_text("changed")
        assert sources._ocr_version.__wrapped__() != before
