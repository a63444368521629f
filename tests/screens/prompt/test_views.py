import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from screens.image import decode
from screens.prompt.families import LlavaNext, SmolVlm
from screens.prompt.views import View
from tests.support.images import encode


@pytest.mark.parametrize(
    ("family", "resample"),
    [(SmolVlm(512, 64), Image.Resampling.LANCZOS), (LlavaNext(336, 576, ()), Image.Resampling.BICUBIC)],
)
@settings(max_examples=12)
@given(size=st.tuples(st.integers(1, 1200), st.integers(1, 1200)))
def test_a_view_is_what_the_models_own_processor_would_resize_to(family, resample, example, size):
    image = Image.fromarray(decode(example).pixels).resize(size, Image.Resampling.NEAREST)
    view = View(decode(encode(image, compress_level=0)), family, single=True)
    error = np.abs(np.asarray(view.image(), int) - np.asarray(image.resize(view.size, resample)))
    assert error.mean() < 0.2
