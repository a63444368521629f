"""`proposal` on `/v1/ask`. The gateway has no engine, so no model can have run."""

import pytest

from loadtest.harness.servers import free_port
from screens.geometry import Box
from tests.support.http import ask, error_of, events, gateway_client
from tests.support.images import data_url, labels
from vga_client import Client, GatewayError

PLACE_ORDER = Box(48, 1590, 1032, 1728)
SMALL = labels({"Hello": (40, 200)}, (240, 400))
ON_THE_BUTTON = '{"point_2d": [501, 864], "label": "Place order"}'


@pytest.fixture(scope="module")
def http(tiny):
    with gateway_client(model=str(tiny), vllm_url=f"http://127.0.0.1:{free_port()}") as client:
        yield client


@pytest.mark.parametrize(
    ("fields", "param", "cause"),
    [
        ({"proposal": ON_THE_BUTTON}, "proposal_scale", "has coordinates"),
        ({"proposal": ON_THE_BUTTON, "stream": True}, "proposal_scale", "has coordinates"),
        *[
            ({"proposal": "[1, 2]", "proposal_scale": scale}, "proposal_scale", "positive number")
            for scale in (0, -1, "inf", "nan", "px", True, [1])
        ],
        ({"proposal_scale": 1000}, "proposal", "needs a `proposal`"),
        ({"proposal": "5", "schema": {"type": "number"}}, "proposal", "`extract`"),
        ({"proposal": "a" * 100_001}, "proposal", "at most 100000"),
    ],
)
def test_bad_fields_are_named(http, fields, param, cause):
    body = {"image": data_url(SMALL), "question": "Tap Hello", **fields}
    error = error_of(http.post("/v1/ask", json=body), 400)
    assert error["param"] == param and cause in error["message"]


def test_no_model_runs_and_a_proposal_may_be_a_file(http):
    error_of(ask(http, SMALL, "Tap Hello"), 503)
    form = {"question": "Tap Hello", "task": "locate", "proposal_scale": "1000", "stream": True}
    files = {"image": SMALL, "proposal": b"[900, 50]"}
    *deltas, (_, reply) = events(http.post("/v1/ask", data=form, files=files))
    assert "".join(delta["text"] for _, delta in deltas) == reply["answer"]
    assert set(reply["usage"].values()) == {0}


def test_the_client_sends_both_fields(http):
    with Client(str(http.base_url), retries=0) as vga:
        with pytest.raises(GatewayError, match="proposal_scale"):
            vga.ask(SMALL, "Tap Hello", task="locate", proposal="[60, 215]")
        reply = vga.ask(SMALL, "Tap Hello", task="locate", proposal="[60, 215]", proposal_scale="pixels")
        assert Box(40, 200, 130, 235).contains(*reply.target.tap)
        # If an empty proposal were lost on the way, the missing engine would make this an error.
        assert vga.ask(SMALL, "Tap Hello", task="locate", proposal="").answer


@pytest.mark.parametrize(
    ("proposal", "scale"),
    [
        (ON_THE_BUTTON, 1000),
        ("<think>Not <0.87, 0.72>.</think><0.5, 0.864>", 1),
        ("click(x=540, y=1660)", "pixels"),
    ],
)
def test_a_right_point_is_grounded_with_a_sentence(http, example, proposal, scale):
    reply = ask(
        http, example, "Place my order", task="locate", proposal=proposal, proposal_scale=scale
    ).json()
    assert reply["status"] == "grounded" and PLACE_ORDER.contains(*reply["target"]["tap"])
    assert reply["answer"].startswith("Tap") and "Place order" in reply["answer"]


def test_a_quoted_label_is_the_one_to_tap(http, example):
    proposal = 'Review the "Total" and then tap "Place order"'
    reply = ask(http, example, "Place my order", task="locate", proposal=proposal).json()
    assert (reply["status"], reply["target"]["text"]) == ("grounded", "Place order")


def test_a_point_on_something_else_is_not_grounded(http, example):
    reply = ask(http, example, "Log out", task="locate", proposal=ON_THE_BUTTON, proposal_scale=1000).json()
    assert reply["status"] != "grounded"


def test_a_refusal_of_what_is_absent_stands(http, example):
    reply = ask(http, example, "Log out", task="locate", proposal="[-1, -1]").json()
    assert reply["status"] == "not_on_screen"


def test_a_point_does_not_excuse_a_wrong_number(http, example):
    proposal = "The total is $31.00 at <0.87, 0.72>"
    reply = ask(http, example, "What is the total?", proposal=proposal, proposal_scale=1).json()
    assert reply["short_answer"] == "$24.50" and "31.00" not in reply["answer"]


@pytest.mark.parametrize("statement", ["The total is $31.00", "The order was cancelled"])
def test_a_yes_passes_nothing(http, example, statement):
    assert ask(http, example, statement, task="check", proposal="Yes.").json()["verdict"] is not True


def test_a_no_does_not_fail_what_the_screen_proves(http, example):
    assert ask(http, example, "The total is $24.50", task="check", proposal="No.").json()["verdict"] is True
