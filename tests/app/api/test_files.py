"""Files as people have them give the same result through every way in."""

import io
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from app.cli.main import cli
from tests.support.drawn import dump, node
from tests.support.http import error_of
from tests.support.images import data_url, encode, labels
from tests.support.saved import (
    HEIC,
    as_text,
    by_adb_shell,
    by_powershell,
    by_webdriver,
    exif,
    untidy,
    with_last_chunk,
)
from vga_client import Client, GatewayError
from vga_common.errors import InputError

QUESTION = "Tap Continue"
SCREEN = labels({"Continue": (40, 200)})
SIDEWAYS = encode(Image.open(io.BytesIO(SCREEN)).transpose(Image.Transpose.ROTATE_90))
XML = dump(node((40, 380, 400, 490), widget="Button", text="Continue", clickable="true"))
BUTTON = [20, 190, 200, 245]

# Each is an image, a hierarchy, and what the reply says of the hierarchy.
READABLE = {
    "untidy": (SCREEN, untidy(XML), "used"),
    "webdriver": (SCREEN, by_webdriver(XML), "used"),
    "powershell": (SCREEN, by_powershell(untidy(XML)), "used"),
    "adb shell": (by_adb_shell(SCREEN, b"\r\r\n"), XML, "used"),
    "late exif": (with_last_chunk(SIDEWAYS, b"eXIf", exif(6)), XML, "used"),
    "empty": (SCREEN, "", "none"),
    "blank": (SCREEN, " \r\n", "none"),
    "blank from powershell": (SCREEN, by_powershell(""), "none"),
    "stale": (SCREEN, XML.replace("Continue", "Log out"), "stale"),
}
REFUSED = {
    "cut off": (SCREEN, untidy(XML[:-19]), "cut off"),
    "HEIC": (HEIC, XML, "Convert it to PNG"),
    "saved as text": (as_text(SCREEN), XML, "PowerShell"),
}


def as_bytes(hierarchy):
    return hierarchy.encode() if isinstance(hierarchy, str) else hierarchy


def posts(http, image, hierarchy):
    """As a file, and where it is text, as a form's field and in JSON."""
    fields = {"question": QUESTION}
    yield http.post("/v1/ask", data=fields, files={"image": image, "hierarchy": as_bytes(hierarchy)})
    if isinstance(hierarchy, str):
        fields["hierarchy"] = hierarchy
        yield http.post("/v1/ask", data=fields, files={"image": image})
        yield http.post("/v1/ask", json=fields | {"image": data_url(image)})


def vga(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def vga_ask(gateway, folder, image, hierarchy, *options):
    (folder / "a.png").write_bytes(image)
    (folder / "a.xml").write_bytes(as_bytes(hierarchy))
    return vga("ask", folder / "a.png", QUESTION, "--hierarchy", folder / "a.xml", "--url", gateway, *options)


@pytest.mark.parametrize(("image", "hierarchy", "state"), READABLE.values(), ids=READABLE)
def test_the_same_result_through_every_way_in(embedded, gateway, tmp_path, image, hierarchy, state):
    replies = [response.json() for response in posts(embedded, image, hierarchy)]
    with Client(gateway) as client:
        reply = client.ask(image, QUESTION, hierarchy=hierarchy)
    assert reply.hierarchy == state
    command = vga_ask(gateway, tmp_path, image, hierarchy, "--json")
    assert ("only the pixels were used" in command.stderr) == (state != "used")
    for found in (*replies, reply.json, json.loads(command.stdout)):
        assert (found["hierarchy"], found["status"]) == (state, "grounded")
        assert found["target"]["text"] == "Continue"
        assert (found["target"]["bounds"] == BUTTON) == (state == "used")


@pytest.mark.parametrize(("image", "hierarchy", "message"), REFUSED.values(), ids=REFUSED)
def test_the_same_refusal_through_every_way_in(embedded, gateway, tmp_path, image, hierarchy, message):
    for response in posts(embedded, image, hierarchy):
        assert message in error_of(response, 400)["message"]
    with Client(gateway) as client, pytest.raises(GatewayError, match=message):
        client.ask(image, QUESTION, hierarchy=hierarchy)
    with pytest.raises(InputError, match=message):
        vga_ask(gateway, tmp_path, image, hierarchy)


def test_eval_scores_them_all(gateway, tmp_path):
    rows = []
    for number, (image, hierarchy, _) in enumerate(READABLE.values()):
        files = {"image": f"{number}.png", "hierarchy": f"{number}.xml"}
        (tmp_path / files["image"]).write_bytes(image)
        (tmp_path / files["hierarchy"]).write_bytes(as_bytes(hierarchy))
        rows.append(files | {"question": QUESTION, "boxes": [BUTTON]})
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    vga("eval", tmp_path / "rows.json", "--url", gateway, "--out", tmp_path / "out")
    accuracy = json.loads((tmp_path / "out" / "results.json").read_text())["metrics"]["accuracy"]
    assert (accuracy["value"], accuracy["rows"]) == (100, len(READABLE))


def test_draw_spares_the_hierarchy(gateway, tmp_path):
    (tmp_path / "out.png").symlink_to(tmp_path / "a.xml")
    with pytest.raises(InputError, match="overwrite"):
        vga_ask(gateway, tmp_path, SCREEN, XML, "--draw", tmp_path / "out.png")
    assert (tmp_path / "a.xml").read_text() == XML


def test_ask_prints_to_a_pipe_that_is_not_utf8(gateway, tmp_path):
    (tmp_path / "a.png").write_bytes(labels({"Pay 20°": (40, 200)}))
    arguments = ["ask", str(tmp_path / "a.png"), "Tap Pay", "--url", gateway]
    runner = CliRunner(charset="ascii")
    assert "20\\xb0" in runner.invoke(cli, arguments, catch_exceptions=False).stdout
    assert "20°" in json.loads(runner.invoke(cli, [*arguments, "--json"]).stdout)["answer"]
