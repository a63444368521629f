"""`vga-mcp` in a process of its own, driven over stdio by the SDK's client."""

import asyncio
import base64
import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.support.devices import PLACE_ORDER, webdriver_server

ROOT = Path(__file__).parents[3]
ORDER = str(ROOT / "examples" / "order.png")
LOOKS = {"screen", "locate", "check", "read", "extract"}


def talk(conversation, *options):
    from mcp import Client, StdioServerParameters

    env = {"PYTHONPATH": str(ROOT / "client"), "PATH": os.environ["PATH"]}
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "vga_client.mcp.main", *options], env=env
    )

    async def run():
        async with Client(server) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content if len(result.content) > 1 else result.content[0].text

            await conversation(call, {tool.name: tool for tool in (await client.list_tools()).tools})

    asyncio.run(run())


def test_an_image_is_listed_marked_and_asked_about(url, tmp_path):
    async def conversation(call, tools):
        assert tools.keys() == LOOKS and all(tool.annotations.read_only_hint for tool in tools.values())
        listing, picture = await call("screen", image=ORDER)
        assert '"Place order"' in listing.text and picture.mime_type == "image/jpeg"
        drawn = Image.open(io.BytesIO(base64.b64decode(picture.data)))
        colors = (color for _, color in drawn.crop((0, 1030, 720, 1170)).getcolors(10**6))
        assert drawn.size == (720, 1280) and any(red > 200 and green < 70 for red, green, _ in colors)
        found = json.loads(await call("locate", target="the Place order button", image=ORDER))
        assert found["status"] == "grounded" and PLACE_ORDER.contains(*found["target"]["tap"])
        denied = json.loads(await call("check", statement="The total is $31.00", image=ORDER))
        assert denied["verdict"] is False and "$24.50" in denied["reason"]
        read = json.loads(await call("read", question="What is the total?", image=ORDER))
        assert read["short_answer"] == "$24.50"
        schema = {"properties": {"total": {"type": "number"}}}
        assert json.loads(await call("extract", json_schema=schema, image=ORDER))["data"] == {"total": 24.5}
        assert "without a device" in await call("screen", fails=True)
        assert "There is no file" in await call("screen", fails=True, image=str(tmp_path))
        (tmp_path / "notes.txt").write_text("text")
        assert "not a PNG" in await call("screen", fails=True, image=str(tmp_path / "notes.txt"))

    talk(conversation, "--url", url)


@pytest.mark.slow
def test_a_named_device_gets_the_actions(url, adb, example):
    async def conversation(call, tools):
        assert tools.keys() - LOOKS == {"tap", "long_press", "type", "press", "swipe", "scroll_to", "wait"}
        assert "no element 3" in await call("tap", fails=True, target=3)
        listing = await call("tap", target="the Place order button")
        (line,) = (line for line in listing.splitlines() if "Place order" in line)
        await call("long_press", target=int(line.partition("[")[2].partition("]")[0]))
        await call("type", field="the Delivery note field", text="42")
        await call("press", key="enter")
        await call("swipe", direction="up")
        await call("scroll_to", target="the Place order button")
        assert "$24.50" in await call("wait", fails=True, statement="The total is $31.00", seconds=0)
        assert "Expected: Delete account" in await call("tap", fails=True, target="Delete account")

    adb.show(example)
    talk(conversation, "--url", url, "--adb", "emulator-1", "--timeout", "0")
    tap, held, _, _, typed, enter, swipe = adb.told
    assert all(PLACE_ORDER.contains(int(one[1]), int(one[2])) for one in (tap, held))
    assert (typed, enter, swipe[0]) == (["text", "42"], ["keyevent", "KEYCODE_ENTER"], "swipe")


@pytest.mark.slow
def test_an_appium_session_is_started_and_ended(url, example):
    async def conversation(call, _):
        await call("tap", target="the Place order button")

    with webdriver_server("iOS", example, (360, 640)) as server:
        talk(conversation, "--url", url, "--appium", server.url, "--capabilities", '{"platformName": "iOS"}')
    (_, started, _), *between, (ended, _, _) = server.told
    assert started["capabilities"]["alwaysMatch"]["platformName"] == "iOS" and ended == ""
    assert "/actions" in [path for path, *_ in between]


@pytest.mark.browser
def test_a_page_is_driven(url, tmp_path):
    (page := tmp_path / "page.html").write_text(
        '<meta name="viewport" content="width=device-width">'
        '<body style="font: 20px sans-serif; margin: 60px 20px">'
        '<h2>Welcome</h2><button style="font: inherit; padding: 12px 60px" '
        "onclick=\"this.outerHTML = '<p>Thank you</p>'\">Continue</button>"
    )

    async def conversation(call, _):
        assert "Thank you" in await call("tap", target="the Continue button")

    talk(conversation, "--url", url, "--browser", page.as_uri(), "--chromium", shutil.which("chromium"))
