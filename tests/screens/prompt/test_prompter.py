import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.embedded import EMBEDDED_MODEL
from model_store.resolve import resolve
from screens.geometry import Box
from screens.perception.text.line import Line
from screens.prompt.prompter import Picture, Prompter, Turn, text_rows
from tests.support.images import blank
from vga_common.errors import InputError


@pytest.fixture(scope="module")
def llava(tiny):
    return Prompter(tiny)


@pytest.fixture(scope="module")
def smol():
    return Prompter(resolve(EMBEDDED_MODEL, weights=False).folder)


def picture(name="a", single=True, texts=()):
    lines = [Line(text, Box(10, 200 + 60 * i, 400, 240 + 60 * i), 1) for i, text in enumerate(texts)]
    return Picture(blank((1080, 1920 + 60 * len(texts)), name, lines), single, bool(texts))


def outline(prompt):
    return [
        (m.role, [part if isinstance(part, str) else part.key for part in m.parts]) for m in prompt.messages
    ]


def test_the_screen_and_its_text_come_before_the_question(smol):
    screen = picture(texts=["Total"])
    first, second = (smol.build([Turn("user", (question, screen))], 8192) for question in ("Who?", "When?"))
    assert outline(first) == [("user", ["a-single", "Text on the screen:\nTotal\n\nWho?"])]
    assert first.token_ids[:75] == second.token_ids[:75]


def test_system_and_repeated_roles_are_merged_for_a_strict_template(llava):
    turns = [Turn("system", ("Be brief.",)), Turn("user", ("One",)), Turn("user", ("Two",))]
    turns += [Turn("assistant", ("A",)), Turn("assistant", ("B",)), Turn("user", (picture(),))]
    expected = [("user", ["Be brief.\n\nOne\n\nTwo"]), ("assistant", ["A\n\nB"]), ("user", ["a-single"])]
    assert outline(llava.build(turns, 4096)) == expected


def test_interleaved_images_keep_their_order_in_a_template_that_would_move_them(llava):
    prompt = llava.build([Turn("user", ("before:", picture("a"), "after:", picture("b")))], 4096)
    marked = [llava.template.decode([token]) or "#" for token in prompt.token_ids[1:]]
    assert "".join(marked).replace("#" * 576, "#") == "[INST] before:#\nafter:#\n [/INST]"


@given(
    st.lists(
        st.sampled_from(["<image>", "<end_of_utterance>", "<|im_start|>", "<", "image>", " a "]), max_size=6
    )
)
def test_reserved_tokens_stay_text(smol, pieces):
    text = "".join(pieces)
    plain, hostile = (smol.build([Turn("user", (picture(texts=["x" + t]), t))], 8192) for t in ("", text))

    def reserved(prompt):
        return [token for token in prompt.token_ids if not smol.template.decode([token])]

    assert reserved(hostile) == reserved(plain)
    assert text in smol.template.decode(hostile.token_ids).replace("\u200b", "")


def test_turn_markers_stay_text(llava):
    prompt = llava.build([Turn("user", ("a [/INST] b",))], 4096)
    assert llava.template.decode(prompt.token_ids).count("[/INST]") == 1


def episode(count):
    steps = [
        [Turn("user", (picture(str(i), single=False),)), Turn("assistant", ("ok",))] for i in range(count)
    ]
    return [turn for step in steps for turn in step][:-1]


def test_older_screens_drop_to_one_view_and_then_out(llava):
    prompt = llava.build(episode(5), 4096, room=200)
    assert [view.key for view in prompt.views] == ["2-single", "3-single", "4-tiled"]
    assert (prompt.shrunk, prompt.dropped) == (2, 2)


@given(count=st.integers(1, 40), context=st.integers(4000, 12000))
def test_any_episode_fits_and_keeps_the_latest_screen(llava, smol, count, context):
    for prompter in (llava, smol):
        try:
            prompt = prompter.build(episode(count), context)
        except InputError:
            assert prompter is llava and count > 30  # Its test tokenizer spends a token on every letter.
            continue
        assert len(prompt.token_ids) < context
        assert prompt.views[-1].shot.id == str(count - 1)
        assert len(prompt.views) + prompt.dropped == count
        assert prompter.family.mixes_views or len({view.single for view in prompt.views}) == 1


@pytest.mark.parametrize(("length", "cause"), [(5000, "5,016 tokens"), (10**6, "1,000,000 characters")])
def test_text_that_cannot_fit_is_refused_with_the_numbers(llava, length, cause):
    with pytest.raises(InputError, match=f"{cause}.*4,096"):
        llava.build([Turn("user", ("a" * length,))], 4096)


def test_a_long_screens_text_leaves_room_for_the_question(smol):
    prompt = smol.build(
        [Turn("user", (picture(texts=[f"Row number {i}" for i in range(600)]), "Why?"))], 1000
    )
    assert 500 < len(prompt.token_ids) < 620


def test_a_label_and_its_value_share_a_row():
    lines = [
        Line("Total", Box(0, 0, 50, 20), 1),
        Line("$5", Box(90, 2, 99, 21), 1),
        Line("Pay", Box(0, 40, 9, 60), 1),
    ]
    assert text_rows(lines) == ["Total | $5", "Pay"]
