import pytest

from training.evaluation.clients.baseline import read_reply


@pytest.mark.parametrize(
    "text", ["No answer.", "<no answer>", "Unanswerable", "It's not shown on the screen."]
)
def test_abstentions(text):
    assert read_reply(text, 0).status == "not_on_screen"


@pytest.mark.parametrize("text", ["No", "Unknown", "None", "Internet", ""])
def test_answers_that_only_look_like_abstentions(text):
    assert read_reply(text, 0).short_answer == text


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Yes, it is.", True),
        (" False.", False),
        ("No, it is not shown.", False),
        ("No answer", None),
        ("Nobody", None),
    ],
)
def test_verdicts(text, verdict):
    assert read_reply(text, 0).verdict is verdict
