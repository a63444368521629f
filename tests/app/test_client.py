import asyncio
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from loadtest.harness.servers import free_port
from screens.geometry import Box
from tests.support.drawn import ACCOUNT, account
from tests.support.http import chat, eventually, gateway_client, metric
from tests.support.images import labels, text_part
from tests.support.stand_in import stand_in
from vga_client import AsyncClient, Client, GatewayError
from vga_client.replies import reply_of

ROOT = Path(__file__).parents[2]
SCREEN = labels({"Continue": (40, 200)}, (240, 400))
QUICK = {"resolution": "336", "max_tokens": 3}


def test_a_screen_is_sent_once_and_again_to_a_gateway_that_does_not_know_it(tiny, tiny_local):
    with Client(f"{tiny_local.base_url}/v1") as vga, gateway_client(model=str(tiny)) as other:
        before = metric(tiny_local, 'cache_lookups_total{cache="screen_id",result="hit"}')
        first, second = (vga.ask(SCREEN, "Tap Continue", **QUICK) for _ in range(2))
        assert metric(tiny_local, 'cache_lookups_total{cache="screen_id",result="hit"}') == before + 1
        vga._http.base_url = other.base_url  # as a load balancer would
        third = vga.ask(SCREEN, "Tap Continue", **QUICK)
        assert metric(other, 'cache_lookups_total{cache="screen_id",result="miss"}') == 1
    assert first.target == second.target == third.target
    assert Box(40, 200, 160, 235).contains(*first.target.tap)


def test_a_document_and_its_changes_are_typed_and_the_screen_is_sent_once():
    paid = account(ACCOUNT | {"Balance": "$36.40"}).png()
    hits, misses = (f'cache_lookups_total{{cache="screen_id",result="{end}"}}' for end in ("hit", "miss"))
    with (
        gateway_client(vllm_url=f"http://127.0.0.1:{free_port()}") as http,
        Client(str(http.base_url)) as vga,
    ):
        first = vga.screen(account().png())
        assert vga.screen(account().png()) == first and metric(http, hits) == 1
        assert (first.size, first.blank, first.hierarchy, first.changes) == (
            (1080, 1920),
            False,
            "none",
            None,
        )
        ((before, after),) = vga.screen(paid, since=first).changes.changed
        assert before in first.elements and (before.text, after.text) == ("$86.40", "$36.40")
        assert isinstance(after.tap, tuple) and Box(*after.bounds).contains(*after.tap)
        assert not vga.screen(account().png(), since=first.id).changes
        with pytest.raises(GatewayError, match="since") as refusal:
            vga.screen(paid, since="forgotten")
        # Sending the new screen again could not help, so it was asked only once.
        assert (refusal.value.code, metric(http, misses)) == ("screen_not_found", 1)


def test_extract_a_reason_and_a_targets_states(tiny_local):
    image, schema = account().png(), {"type": "object", "properties": {"balance": {"type": "number"}}}
    with Client(str(tiny_local.base_url)) as vga:
        assert vga.extract(image, schema).data == {"balance": 86.4}
        denied = vga.ask(image, "The balance is $31.00", task="check", **QUICK)
        assert denied.verdict is False and "$86.40" in denied.reason
        target = vga.ask(image, "Tap Branch", **QUICK).target
        assert vga.screen(image).elements[target.id - 1].text == "Branch" and target.covered is False


def test_an_older_gateways_reply_and_a_newer_ones_are_read():
    target = {
        "text": "Go",
        "tap": [5, 5],
        "tap_normalized": [0.5, 0.5],
        "bounds": [0, 0, 9, 9],
        "color": "red",
    }
    target |= {"position": "center", "evidence": "ocr", "confidence": 0.9, "from_the_future": 1}
    reply = reply_of(
        {"answer": "Go", "short_answer": None, "status": "grounded", "verdict": None, "target": target}
    )
    assert (reply.reason, reply.data, reply.hierarchy) == (None, None, None)
    assert (reply.target.tap, reply.target.id, reply.target.enabled, reply.target.covered) == (
        (5, 5),
        None,
        None,
        None,
    )


def test_streaming_history_and_errors(tiny_local):
    pieces, options = [], {"task": "answer", "history": [("Before?", "Yes")], **QUICK}
    with Client(str(tiny_local.base_url)) as vga:
        streamed = vga.ask(SCREEN, "What?", on_text=pieces.append, **options)
        assert "".join(pieces) == streamed.answer == vga.ask(SCREEN, "What?", **options).answer
        with pytest.raises(GatewayError, match="not a PNG") as refusal:
            vga.ask(b"text", "What?")
    assert refusal.value.code == "invalid_image"


def test_the_async_client_overlaps_calls_streams_and_sends_a_screen_once(tiny_local):
    hits, pieces = 'cache_lookups_total{cache="screen_id",result="hit"}', []

    async def on_text(text):
        await asyncio.sleep(0)
        pieces.append(text)

    async def calls():
        async with AsyncClient(str(tiny_local.base_url)) as vga:
            document = await vga.screen(SCREEN)
            before = metric(tiny_local, hits)
            tap, streamed, found = await asyncio.gather(
                vga.ask(SCREEN, "Tap Continue", **QUICK),
                vga.ask(SCREEN, "What?", task="answer", on_text=on_text, **QUICK),
                vga.extract(SCREEN, {"properties": {"price": {"type": "number"}}}),
            )
            assert metric(tiny_local, hits) == before + 3
            assert document.elements[tap.target.id - 1].text == "Continue"
            assert "".join(pieces) == streamed.answer and found.data == {"price": None}
            vga._session.screen_ids = dict.fromkeys(vga._session.screen_ids, "forgotten")
            assert await vga.screen(SCREEN) == document
            with pytest.raises(GatewayError, match="not a PNG"):
                await vga.ask(b"text", "What?", on_text=on_text)

    asyncio.run(calls())


def ask_blocking(url, **options):
    with Client(url, **options) as vga:
        return vga.ask(SCREEN, "What?", task="answer")


def ask_async(url, **options):
    async def ask():
        async with AsyncClient(url, **options) as vga:
            return await vga.ask(SCREEN, "What?", task="answer")

    return asyncio.run(ask())


@pytest.mark.slow
@pytest.mark.parametrize("ask", [ask_blocking, ask_async])
def test_a_busy_gateway_is_asked_again(tiny, monkeypatch, ask):
    monkeypatch.setattr("app.api.wire.RETRY_AFTER_SECONDS", 1)
    with stand_in(tiny) as engine, gateway_client(vllm_url=engine.url, max_requests=1) as http:
        engine.faults = ["slow"]
        threading.Thread(target=chat, args=(http, text_part("Hi"))).start()
        eventually(lambda: engine.bodies)
        with pytest.raises(GatewayError, match="busy"):
            ask(str(http.base_url), retries=0)
        threading.Timer(0.5, engine.released.set).start()
        assert ask(str(http.base_url)).answer
        assert len(engine.bodies) == 2


@pytest.mark.slow
def test_the_example_agent_taps_types_and_stops_at_a_false_statement(gateway, tmp_path):
    """There is no device here, so `adb` shows one screen and records what it is told."""
    show = f'[ "$2" != "screencap -p" ] || cat {ROOT}/examples/order.png'
    (tmp_path / "adb").write_text(f'#!/bin/sh\necho "$2" >> {tmp_path}/told\n{show}\n')
    (tmp_path / "adb").chmod(0o755)
    steps = ["tap Place order", "type a; b", "ask What is the total?", "check The total is $31.00", "type no"]
    result = subprocess.run(
        [sys.executable, ROOT / "examples" / "agent.py", "--url", gateway, "--pause", "0", *steps],
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    tap, typed = (line for line in (tmp_path / "told").read_text().splitlines() if line.startswith("input"))
    assert Box(48, 1590, 1032, 1728).contains(*map(int, tap.split()[2:]))
    assert typed == "input text 'a;%sb'"
    assert "24.50" in result.stdout and result.returncode == 1 and result.stderr.startswith("check The total")
