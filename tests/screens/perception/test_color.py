import numpy as np
import pytest
from PIL import ImageColor

from screens.perception.color import color_name

# Material's palette, and the darks and lights of common themes.
SWATCHES = {
    "red": "#f44336 #b71c1c",
    "pink": "#e91e63 #f8bbd0",
    "purple": "#9c27b0 #673ab7",
    "blue": "#2196f3 #3f51b5 #00bcd4 #3b5998 #0d2b52",
    "green": "#4caf50 #8bc34a #009688",
    "yellow": "#ffeb3b #ffc107",
    "orange": "#ff9800 #ff5722",
    "brown": "#795548",
    "gray": "#9e9e9e #757575 #607d8b",
    "black": "#000000 #212121 #263238",
    "white": "#ffffff #f5f5f5",
}


@pytest.mark.parametrize(("name", "codes"), SWATCHES.items())
def test_common_colours(name, codes):
    assert {color_name(np.float32(ImageColor.getrgb(code))) for code in codes.split()} == {name}
