"""Faults that real vLLM cannot be made to show on demand, injected by a stand-in."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from loadtest.harness.servers import free_port
from tests.support.http import ask, chat, error_of, events, eventually, gateway_client, metric
from tests.support.images import image_part, labels, text_part
from tests.support.stand_in import stand_in

SMALL = labels({"Hello": (40, 200)})


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr("app.engines.vllm.engine._CHECK_SECONDS", 0.1)


@pytest.fixture
def pair(tiny):
    with (
        stand_in(tiny) as engine,
        gateway_client(model=str(tiny), vllm_url=engine.url, max_requests=1) as client,
    ):
        yield engine, client


def test_a_down_engine_is_a_503_until_it_comes_up(tiny):
    port = free_port()
    with gateway_client(model=str(tiny), vllm_url=f"http://127.0.0.1:{port}/v1") as client:
        for response in (
            ask(client, SMALL, "What?"),
            chat(client, text_part("Hi"), stream=True),
            client.get("/readyz"),
        ):
            assert "cannot be reached" in error_of(response, 503)["message"]
            assert int(response.headers["Retry-After"]) > 0
        assert client.get("/healthz").status_code == 200
        with stand_in(tiny, port):
            eventually(lambda: client.get("/readyz").status_code == 200)
            assert chat(client, text_part("Hi")).status_code == 200


def test_an_engine_with_another_model_is_never_used(tiny):
    with stand_in("other/model") as engine, gateway_client(model=str(tiny), vllm_url=engine.url) as client:
        assert "serves served, not tiny@" in error_of(chat(client, text_part("Hi")), 503)["message"]


@pytest.mark.parametrize("fault", [500, "error event"])
def test_one_failure_is_retried_with_the_pixels_and_two_are_reported(pair, fault):
    engine, client = pair
    chat(client, image_part(SMALL))
    engine.faults = [fault]
    assert chat(client, image_part(SMALL)).status_code == 200
    assert [body["messages"][0]["content"][0]["image_url"] is None for body in engine.bodies] == [
        False,
        True,
        False,
    ]
    engine.faults = [fault, fault]
    error_of(chat(client, image_part(SMALL)), 502)


def test_a_reply_cut_short_is_an_error_and_not_an_answer(pair, monkeypatch):
    engine, client = pair
    engine.faults = ["dies", "dies"]
    error_of(chat(client, text_part("Hi")), 503)
    eventually(lambda: client.get("/readyz").status_code == 200)
    engine.faults = ["dies"]
    monkeypatch.setattr("app.serving.asker._HELD_TOKENS", 0)
    (_, delta), (name, last) = events(ask(client, SMALL, "What?", task="answer", stream=True))
    assert (delta, name, last["error"]["code"]) == ({"text": "Hi"}, "error", "engine_unavailable")


def test_a_stream_that_breaks_while_it_is_held_back_gets_a_status(pair):
    engine, client = pair
    engine.faults = ["dies", "dies"]
    error_of(ask(client, SMALL, "What?", task="answer", stream=True), 503)


def test_a_failed_engine_is_skipped(tiny):
    with stand_in(tiny) as kept, stand_in(tiny) as lost:
        with gateway_client(model=str(tiny), vllm_url=[lost.url, kept.url]) as client:
            lost.shutdown()
            lost.server_close()
            assert chat(client, text_part("Hi")).status_code == 200
        assert len(kept.bodies) == 1


def test_a_full_gateway_refuses_and_a_hang_up_frees_it(pair):
    engine, client = pair
    engine.faults = ["never ends"]
    with httpx.Client(base_url=client.base_url, timeout=3) as impatient, ThreadPoolExecutor() as pool:
        waiting = pool.submit(chat, impatient, text_part("Hi"))
        eventually(lambda: not engine.faults)
        assert error_of(chat(client, text_part("Hi")), 503)["code"] == "overloaded"
        assert isinstance(waiting.exception(), httpx.ReadTimeout)
    assert engine.hung_up.wait(20)
    assert chat(client, text_part("Hi")).status_code == 200


def test_an_engine_that_hangs_meets_the_deadline(tiny):
    with stand_in(tiny) as engine, gateway_client(model=str(tiny), vllm_url=engine.url, timeout=1) as client:
        engine.faults = ["never ends"]
        error_of(chat(client, text_part("Hi")), 504)
        assert engine.hung_up.wait(20)


def test_engine_options_from_callers_are_never_forwarded(pair):
    engine, client = pair
    part = image_part(SMALL) | {"uuid": "mine"}
    chat(client, part, mm_processor_kwargs={"size": "mine"}, chat_template="mine", cache_salt="mine", seed=7)
    assert "mine" not in json.dumps(engine.bodies[-1]).replace(
        engine.bodies[-1]["messages"][0]["content"][0]["image_url"]["url"], ""
    )
    assert engine.bodies[-1]["seed"] == 7


@pytest.fixture
def fleet(tiny):
    with ExitStack() as stack:
        engines = [stack.enter_context(stand_in(tiny)) for _ in range(4)]
        urls = [engine.url for engine in engines]
        yield engines, stack.enter_context(gateway_client(model=str(tiny), vllm_url=urls, engine_timeout=1))


@pytest.mark.parametrize("fault", [500, 503, "error event", "dies", "silent"])
@pytest.mark.slow
def test_a_request_moves_on_from_an_engine_that_fails_it(fleet, fault):
    (first, *_), client = fleet
    first.faults = [fault]
    assert chat(client, text_part("Hi")).json()["choices"][0]["message"]["content"] == "Hi"
    assert not first.faults


@pytest.mark.slow
def test_a_request_that_kills_engines_is_not_sent_to_all(fleet):
    engines, client = fleet
    shared = [500] * 9
    for engine in engines:
        engine.faults = shared
    error_of(chat(client, text_part("Hi")), 502)
    assert sorted(len(engine.bodies) for engine in engines) == [0, 1, 1, 1]


@pytest.mark.parametrize("state", [500, "silent"])
@pytest.mark.slow
def test_an_engine_that_only_looks_healthy_is_left_out_until_it_recovers(fleet, state):
    (first, *_), client = fleet
    first.state = state
    assert chat(client, text_part("Hi")).status_code == 200
    eventually(lambda: metric(client, 'engines{state="down"}') == 1)
    first.state = None
    eventually(lambda: metric(client, 'engines{state="ready"}') == 4)


def test_an_engine_that_tiles_a_single_view_is_never_used(tiny):
    with stand_in(tiny, state="no plugin") as engine, gateway_client(vllm_url=engine.url) as client:
        assert "plugin is not active" in error_of(client.get("/readyz"), 503)["message"]


def test_each_address_of_a_name_is_an_engine_and_one_that_leaves_finishes_its_work(tiny, monkeypatch):
    addresses = []

    async def lookup(name):
        return addresses

    monkeypatch.setattr("app.engines.vllm.fleet.lookup", lookup)
    with (
        stand_in(tiny) as old,
        stand_in(tiny, old.server_port, "127.0.0.2") as new,
        gateway_client(model=str(tiny), vllm_url=f"http://engines.test:{old.server_port}") as client,
        ThreadPoolExecutor() as pool,
    ):
        assert "does not resolve" in error_of(client.get("/readyz"), 503)["message"]
        addresses = ["127.0.0.1", "127.0.0.2"]
        eventually(lambda: metric(client, 'engines{state="ready"}') == 2)
        old.faults = ["slow"]
        running = pool.submit(chat, client, text_part("Hi"))
        eventually(lambda: old.bodies)
        addresses = ["127.0.0.2"]
        eventually(lambda: metric(client, 'engines{state="ready"}') == 1)
        old.released.set()
        assert running.result().status_code == chat(client, text_part("Hi")).status_code == 200
        assert len(old.bodies) == len(new.bodies) == 1
