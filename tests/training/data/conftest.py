import json
import shutil

import pytest
from typer.testing import CliRunner

from app.cli.data import data
from screens.grounding.grounder import Grounder
from screens.grounding.verifier import Verifier
from screens.screen import Screen
from tests.support import drawn
from tests.training.data.support import SIGN_IN_XML, menu
from training.data.verification.screen_index import ScreenIndex


@pytest.fixture(scope="session")
def index():
    return ScreenIndex(Screen(drawn.sign_in().shot(0.5)), Grounder(Verifier()))


@pytest.fixture(scope="session")
def vga():
    def run(*arguments):
        return CliRunner().invoke(data, [*map(str, arguments), "--workers=1"], catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def screens(tmp_path_factory):
    """Four screens of three apps: one with a hierarchy, one with a stale one, two with none."""
    folder = tmp_path_factory.mktemp("data") / "screens"
    (folder / "more").mkdir(parents=True)
    drawn.sign_in().image.save(folder / "bank__1.png")
    (folder / "bank__1.xml").write_text(SIGN_IN_XML.replace("><", ">\r\n<"), encoding="utf-8-sig")
    menu("Library", "Albums", "Artists", "Download", top=300).save(folder / "music__1.png")
    (folder / "music__1.xml").write_text(SIGN_IN_XML)
    menu("Player", "Shuffle", "Lyrics", "Subscribe", top=500).save(folder / "more" / "music__2.PNG")
    menu("Recipes", "Breakfast", "Dinner", "Save", top=700).save(folder / "food__1.jpg", quality=92)
    return folder


@pytest.fixture(scope="session")
def built(screens, vga):
    out = screens.parent / "out"
    assert vga("build", screens, "--out", out, "--per-screen", 12, "--validation", 0.25).exit_code == 0
    return out


@pytest.fixture
def out(built, request):
    """A new output folder beside the first, with the screens' text already cached."""
    folder = built.with_name(f"out-{abs(hash(request.node.nodeid))}")
    shutil.copytree(built / "cache", folder / "cache")
    return folder


@pytest.fixture(scope="session")
def report(built):
    return json.loads((built / "report.json").read_text())
