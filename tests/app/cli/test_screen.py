"""`vga screen`, and what `vga ask` prints when it needs no language model."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image

from app.cli.main import cli
from app.cli.terminal import show
from tests.support.drawn import ACCOUNT, Drawing, account, dump, node
from vga_common.errors import InputError

SCHEMA = {"type": "object", "properties": {"balance": {"type": "number"}}}


@pytest.fixture
def vga(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.png").write_bytes(account().png())

    def run(*arguments):
        cli(list(arguments), standalone_mode=False)
        return capsys.readouterr()

    return run


def test_the_outline_the_json_and_the_drawing(vga):
    reply = json.loads(vga("screen", "a.png", "--json").out)
    assert "changes" not in reply and '"$86.40"' in reply["text"]
    assert vga("screen", "a.png", "--draw", "new/marks.png") == (reply["text"] + "\n", "")
    with Image.open("new/marks.png") as marks, Image.open("a.png") as plain:
        corners = [tuple(element["bounds"][:2]) for element in reply["elements"]]
        assert all(marks.getpixel(corner) != plain.getpixel(corner) for corner in corners)


def test_since(vga):
    Path("b.png").write_bytes(account(ACCOUNT | {"Balance": "$86.48"}).png())
    (line,) = vga("screen", "b.png", "--since", "a.png").out.splitlines()
    assert re.fullmatch(r'changed \[\d+\] "\$86.40".* to \[\d+\] "\$86.48".*', line)
    (changed,) = json.loads(vga("screen", "b.png", "--since", "a.png", "--json").out)["changes"]["changed"]
    assert (changed["before"]["text"], changed["after"]["text"]) == ("$86.40", "$86.48")
    assert vga("screen", "a.png", "--since", "a.png").out == "Nothing has changed.\n"


def test_two_blank_screenshots_do_not_prove_that_nothing_changed(vga):
    Path("black.png").write_bytes(Drawing(color="black").png())
    for since in ((), ("--since", "black.png")):
        assert vga("screen", "black.png", *since).out == "(the screenshot is blank)\n"


@pytest.mark.parametrize(("text", "use"), [("Your account", "used"), ("Delete all", "stale")])
def test_a_hierarchy_that_was_not_used_is_noted(vga, text, use):
    Path("a.xml").write_text(dump(node((50, 120, 600, 210), text=text)))
    out, err = vga("screen", "a.png", "--hierarchy", "a.xml", "--json")
    assert json.loads(out)["hierarchy"] == use and ("does not describe" in err) == (use == "stale")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("screen a.png --draw a.png", "overwrite"),
        ("screen a.png --draw link.png", "overwrite"),
        ("screen a.png --since words.png --draw words.png", "overwrite"),
        ("screen a.png --hierarchy words.png --draw words.png", "overwrite"),
        ("screen a.png --draw marks.txt", "end the name"),
        ("screen a.png --since words.png", "--since words.png.*not a PNG"),
        ("ask a.png", "question"),
        ("ask a.png --task extract", "schema"),
        ("ask a.png --schema words.png", "--schema words.png is not valid JSON"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(vga, command, cause):
    Path("words.png").write_text("words")
    Path("link.png").symlink_to("a.png")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=cause):
        vga(*command.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_screens_text_keeps_its_spaces_and_sends_no_escape_codes(capsys):
    show("12\u202f408\xa0kr\x1b[2J\n\x9bnext")
    assert capsys.readouterr().out == "12 408 kr[2J\nnext\n"


@pytest.mark.parametrize("remote", [False, True])
def test_ask_fills_a_schema_and_gives_its_reason(vga, tiny, request, remote):
    where = (
        ("--url", str(request.getfixturevalue("tiny_local").base_url)) if remote else ("--model", str(tiny))
    )
    Path("schema.json").write_text(json.dumps(SCHEMA))
    data, _, status = vga("ask", "a.png", "--schema", "schema.json", *where).out.rpartition("}")
    assert (json.loads(data + "}"), status.split()[0]) == ({"balance": 86.4}, "grounded:")
    check = "ask", "a.png", "The balance is $31.00", "--task", "check", *where
    assert json.loads(vga(*check, "--json").out)["reason"] in vga(*check).out
