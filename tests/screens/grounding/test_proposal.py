import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.proposal import has_points, is_all_answer, read_proposal, yes_odds, yes_or_no

SIZE = (1000, 1000)
# X and Y stand for the point. A swipe ends at 7, 9.
STRUCTURED = [
    "<X, Y>",
    "(X,Y)",
    "[\n        X,\n        Y\n]",
    "[[X, Y]]",
    "<point>X Y</point>",
    '{"point_2d": [X, Y], "label": "Cell (1, 2)"}',
    '```json\n[\n\t{"point_2d": [X, Y], "label": "Place order"}\n]\n```',
    '{"size": [360, 640], "point": ["X", "Y"]}',
    '{"y": Y, "button": "left", "x": X}',
    "{x: X, y: Y}",
    '{"coordinate": [X, Y], "label": "cut o',
    '<grounding_think>At (1, 2)?</grounding_think>\n<answer>\n{"coordinate":[X,Y]}\n</answer>',
    '<tool_call>{"name": "mobile_use", "arguments": {"action": "click", "coordinate": [X, Y]}}</tool_call>',
    '{"action": "swipe", "coordinate2": [7, 9], "coordinate": [X, Y]}',
    "<tool_call>\n<function=mobile_use>\n<parameter=action>\nclick\n</parameter>\n"
    "<parameter=coordinate>\n[X, Y]\n</parameter>\n</function>\n</tool_call>",
    '<invoke name="tap"><parameter name="x">X</parameter><parameter name="y">Y</parameter></invoke>',
    "Thought: It isn't at (1, 2).\nAction: click(start_box='(X,Y)')",
    "Action: click(start_box='<|box_start|>(X,Y)<|box_end|>')",
    "click(point='<point>X Y</point>')",
    "drag(end_point='<point>7 9</point>', start_point='<point>X Y</point>')",
    '<think>Tap it.</think><answer>do(action="Tap", element=[X,Y])</answer>',
    'do(action="Swipe", start=[X,Y], end=[7,9])',
    '{"type": "tool_use", "name": "computer", "input": {"action": "left_click", "coordinate": [X, Y]}}',
    '{"action": "left_click_drag", "coordinate": [7, 9], "start_coordinate": [X, Y]}',
    '{"type": "computer_call", "action": {"type": "scroll", "scroll_x": 0, "scroll_y": 9, "x": X, "y": Y}}',
    '{"type": "drag", "path": [{"x": X, "y": Y}, {"x": 7, "y": 9}]}',
    r'{"function": {"name": "tap", "arguments": "{\"text\": \"at (1, 2)\",\n \"x\": X, \"y\": Y}"}}',
    "click(x=X, y=Y)",
    "```python\npyautogui.click(X, Y, button='left')\n```",
    "swipe(X, Y, 7, 9, 300)",
    '{"action": "swipe", "x1": X, "y1": Y, "x2": 7, "y2": 9}',
    '<point x="X" y="Y" alt="Place order">Place order</point>',
    '<points coords="1 1 X Y">Place order</points>',
    '[{"point": [Y, X], "label": "Place order"}]',
    '{"name": "drag_and_drop", "args": {"destination_x": 7, "destination_y": 9, "x": X, "y": Y}}',
]
IN_PROSE = [
    "Tap it at (X,Y).",
    "The coordinates are (X,Y).",
    'Tap "Cell (1, 2)" (X, Y).',
    "It's at x=X and y=Y.",
    "Swipe to (7, 9) from (X, Y).",
    'Not the one at (1, 2).\n<tool_call>{"arguments": {"coordinate": [X, Y]}}</tool_call>',
    'Thought: Hm, (1, 2).\nAction: Tap the icon.\n<tool_call>{"coordinate": [X, Y]}</tool_call>',
]


def read(said, scale=1000):
    return read_proposal(said, scale, SIZE)


@pytest.mark.parametrize("form", STRUCTURED + IN_PROSE)
def test_every_form_of_a_point(form):
    said = form.replace("X", "501").replace("Y", "864")
    found = read(said)
    assert (found.points, found.refused, found.label) == ([Box(501, 864, 502, 865)], False, None)
    assert (found.structured, bool(found.words)) == (form in STRUCTURED, form in IN_PROSE)
    assert has_points(said) and not read(said, None).points


@given(
    st.sampled_from(STRUCTURED + IN_PROSE),
    st.integers(0, 999),
    st.integers(0, 999),
    st.sampled_from(["{}", "<think>(3, 4)</think>\n{}", "click(x=3, y=4)</thinking>{}", "\n  {}\n"]),
)
def test_any_point_is_read_back_whatever_was_thought_before(form, x, y, frame):
    said = frame.format(form.replace("X", str(x)).replace("Y", str(y)))
    assert read(said).points == [Box(x, y, x + 1, y + 1)]


@given(st.sampled_from([None, 0, 2, 40, "\t"]), st.booleans(), st.text(max_size=30))
def test_json_is_read_at_any_indentation_and_beside_any_label(indent, nested, label):
    said = json.dumps({"label": label, "coordinate": [501, 864]}, indent=indent)
    found = read(json.dumps({"arguments": said}) if nested else said)
    assert (found.points, found.structured) == ([Box(501, 864, 502, 865)], True)


@pytest.mark.parametrize(
    "said",
    [
        "The scroll bar is in <44, 828, 956, 900>.",
        '[{"bbox_2d": [44, 828, 956, 900], "label": "Swipe to pay"}]',
        '[{"box_2d": [828, 44, 900, 956], "label": "Pay"}]',
        "<|object_ref_start|>Pay<|object_ref_end|><|box_start|>(44,828),(956,900)<|box_end|>",
        "<ref>Pay</ref><box>(44, 828), (956, 900)</box>",
        "Pay(44,828),(956,900)",
        "click(start_box='<bbox>44 828 956 900</bbox>')",
        "drag(start_box='[44, 828, 956, 900]', end_box='[1, 2, 3, 4]')",
        '{"x1": 44, "y1": 828, "x2": 956, "y2": 900}',
        '{"y_min": 828, "x_min": 44, "y_max": 900, "x_max": 956}',
        '{"x": 44, "y": 828, "width": 912, "height": 72}',
        '{"bounds": "[44,828][956,900]"}',
    ],
)
def test_every_form_of_a_box(said):
    assert read(said).points == [Box(44, 828, 957, 901)]


@pytest.mark.parametrize(
    "said",
    [
        '<points x1="1" y1="2" x2="3" y2="4" alt="stars">stars</points>',
        '<points coords="1 1 001 002 2 003 004">stars</points>',
        '{"points": [[1, 2], [3, 4]]}',
        "At (1, 2), (3, 4).",
    ],
)
def test_two_points_are_no_box(said):
    assert read(said).points == [Box(1, 2, 2, 3), Box(3, 4, 4, 5)]


@pytest.mark.parametrize(
    "said",
    [
        "[-1,-1]",
        "null",
        "```json\n[]\n```",
        "[null, null]",
        '{"coordinate": null}',
        '{"x": -1, "y": -1}',
        '{"bbox_2d": [-1, -1, -1, -1]}',
        "click(start_box='(-1,-1)')",
        "There are none.",
        '<think>At (1, 2)?</think>I cannot find "Log out".',
        'finish(message="That is not shown.")',
    ],
)
def test_refusals(said):
    found = read(said)
    assert (found.refused, found.points, found.label, has_points(said)) == (True, [], None, False)


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("4.5 stars (52,864)", "4.5 stars (52,864)"),
        ("It costs $1,250 (1,250.50).", "It costs $1,250 (1,250.50)."),
        ("None", "None"),
        ("2 item(s)", "2 item(s)"),
        ("The years (2019, 2020)", "The years (2019, 2020)"),
        ('It says "Don\'t show again".', 'It says "Don\'t show again".'),
        ("<think>It is not shown, or at (1, 2).</think> $24.50", "$24.50"),
        ("<think>It is at (1, 2)", ""),
        ("<think>a</think>At (1, 2)<think>Or", ""),
        ("Thought: It is at (1, 2)", ""),
        ("type(content='at (1, 2)')", ""),
        ('{"action": "answer", "text": "\\u20ac5", "coordinate": null}', "\u20ac5"),
        ("finished(content='It\\'s $5')", "It's $5"),
    ],
)
def test_replies_that_neither_point_nor_refuse(said, words):
    found = read(said)
    assert (found.words, found.points, found.refused) == (words, [], False)


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("The total is $31.00 at <0.87, 0.72>.", "The total is $31.00."),
        ('Tap "Pay" (x=0.5, y=0.5) to finish.', 'Tap "Pay" to finish.'),
        ('Tap the <point x="0.5" y="0.5" alt="cart">cart</point> icon.', "Tap the cart icon."),
        ('I will pay.\n```json\n{"x": 0.5, "y": 0.5}\n```', "I will pay."),
    ],
)
def test_words_have_no_points(said, words):
    assert read(said, 1).words == words


def test_reasoning_is_kept_only_if_the_caller_already_has_it():
    said = "<think>Hm.</think> $5"
    assert (read(said).said, read_proposal(said, 1, SIZE, sent=True).said) == ("$5", said)


@pytest.mark.parametrize(
    ("said", "label"),
    [
        ('Review the "Total" and then tap "Place order"', "Place order"),
        ("To pay, click on the green button labeled \u201cPay now.\u201d", "Pay now"),
        ("Don't tap 'Cancel'; press 'OK'.", "OK"),
        ('Tap "Add" next to "Milk", then tap "Cart".', "Add"),
        ('Tap "Don\'t have an account?"', "Don't have an account?"),
        ("Select **Settings**.", "Settings"),
        ('"Place order"', "Place order"),
        ('Tap the icon next to "Total".', None),
        ('The title is "Cart".', None),
        ('<think>Tap "Total"</think>Scroll down.', None),
    ],
)
def test_the_label_to_tap(said, label):
    assert read(said).label == label


PIECES = [*"{}[]()<>\"'\\,:= \n-.\0", "x", "y", "1", "0.5", "click", "<think>", "</think>", "<point", "text"]


@given(st.lists(st.sampled_from(PIECES + STRUCTURED + IN_PROSE)), st.sampled_from([1, 1000, "pixels", None]))
def test_any_reply_is_read_consistently(pieces, scale):
    found = read("".join(pieces).replace("X", "1").replace("Y", "0"), scale)
    assert all(box.area and box.clipped(SIZE) == box for box in found.points)
    assert bool(found.points) + found.refused + (found.label is not None) <= 1
    assert "think>" not in found.words


@pytest.mark.parametrize(
    "piece",
    [" ", "[ ", "{'", "a", "a.", "1,", "x=1 ", "<points ", "<think>", "Action:", "text='", "a()", " 'a"],
)
def test_a_long_repetitive_reply_does_not_hang(piece):
    assert read(f"Tap <1, 2> {piece * (50_000 // len(piece))}").refused is False


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("**Yes**, it is.", True),
        ("<think>Yes?</think>No, it is not shown.", False),
        ('{"verdict": false}', False),
        ("No answer", None),
        ("Nothing says so.", None),
    ],
)
def test_yes_or_no(said, expected):
    assert yes_or_no(read(said)) is expected


@pytest.mark.parametrize(
    ("tokens", "sign"),
    [
        (["Yes"], 1),
        (["<think>", "Yes", "</", "think", ">", "\n\n", "No"], -1),
        (["No", "</think>", "<answer>", "**", "Yes", "**"], 1),
        (["<think>", "Yes"], 0),
        ([], 0),
    ],
)
def test_the_odds_are_those_of_the_final_answer(tokens, sign):
    entries = [{"token": token, "top_logprobs": [{"token": token, "logprob": 0}]} for token in tokens]
    assert yes_odds(entries) == pytest.approx(sign * math.log(10_001))


def test_pixels_of_a_resized_image_map_back_along_each_axis():
    points = read_proposal("(500, 1000) or (504, 1120) or (505, 10)", (504, 1120), (1080, 2340)).points
    assert [(box.x1, box.y1) for box in points] == [(1071, 2089), (1079, 2339)]


@pytest.mark.parametrize("said", ["<think>It", "<grounding_think>It", "Thought: It", "It</think>A cart"])
def test_a_reply_with_reasoning_is_not_all_answer(said):
    assert is_all_answer("I thought: a cart") and not is_all_answer(said)
