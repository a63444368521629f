"""Our token counts against transformers' own processors."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.embedded import EMBEDDED_MODEL
from model_store.resolve import resolve
from screens.image import MAX_SIDE
from screens.prompt.families import load_family
from screens.prompt.prompter import Picture, Prompter, Turn
from screens.prompt.views import View
from tests.support.images import blank, text_part
from vga_common.errors import InputError

side = (
    st.integers(1, 3000)
    | st.integers(1, MAX_SIDE)
    | st.sampled_from([335, 336, 337, 512, 672, 1008, 2048, 2049])
)
any_size = st.tuples(side, side)


@pytest.fixture(scope="module", params=["llava-next", "smolvlm"])
def model(request, tiny):
    from transformers import AutoProcessor

    folder = tiny if request.param == "llava-next" else resolve(EMBEDDED_MODEL, weights=False).folder
    return Prompter(folder), AutoProcessor.from_pretrained(folder)


def counted_by(processor, size, options):
    width, height = size
    if hasattr(processor, "image_seq_len"):
        return (
            processor.image_seq_len
            * processor.image_processor.get_number_of_image_patches(height, width, options)[0]
        )
    return processor._get_number_of_features(height, width, 336, 336) - 1  # less the class token


@settings(max_examples=1500)
@given(size=any_size)
@example(size=(336, 336))
@example(size=(750, 1334))
@example(size=(161, 184))
def test_token_counts_equal_the_processors_for_any_size(model, size):
    prompter, processor = model
    view = View(blank(size).shot, prompter.family, single=False)
    options = prompter.family.processor_options(single=False)
    assert view.tokens == counted_by(processor, view.size, options)
    if prompter.family.name == "llava-next":  # Shrinking it first changes nothing.
        assert view.tokens == counted_by(processor, size, options)
        assert view.size[0] <= size[0] and view.size[1] <= size[1]


@settings(max_examples=8)
@given(size=st.tuples(st.integers(20, 2600), st.integers(20, 2600)))
@example(size=(1080, 1920))
def test_token_ids_equal_those_of_the_processor_run_on_the_pixels(model, size):
    prompter, processor = model
    ours = prompter.build([Turn("user", (Picture(blank(size), False, False), "What is this?"))], 8192)
    turn = {"role": "user", "content": [{"type": "image"}, text_part("What is this?")]}
    text = processor.apply_chat_template([turn], add_generation_prompt=True)
    theirs = processor(text=text, images=[ours.views[0].image()], **prompter.family.processor_options(False))
    assert ours.token_ids == list(theirs["input_ids"][0])


@pytest.mark.parametrize(
    ("size", "tokens"), [((1080, 1920), 1968), ((1080, 2400), 1926), ((750, 1334), 1872), ((336, 336), 1176)]
)
def test_llava_sizes(tiny, size, tokens):
    single, tiled = (View(blank(size).shot, load_family(tiny), single) for single in (True, False))
    assert (single.tokens, tiled.tokens) == (576, tokens)
    assert single.size == (336, 336) != tiled.size  # The plugin tells them apart by size alone.


def test_an_unknown_architecture_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["GPT2LMHeadModel"]}))
    with pytest.raises(InputError, match="GPT2LMHeadModel"):
        load_family(tmp_path)
