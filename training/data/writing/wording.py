"""How an answer writes a point, a box and a part of the screen."""

from screens.geometry import Box, Size
from screens.referents import position


def point(xy: tuple[int, int], size: Size) -> str:
    return f"<{xy[0] / size[0]:.3f}, {xy[1] / size[1]:.3f}>"


def bounds(box: Box, size: Size) -> str:
    return f"<{', '.join(f'{value:.3f}' for value in box.normalized(size))}>"


def region(box: Box, size: Size) -> str:
    """Gives a phrase such as "at the top left"."""
    name = position(box, size)
    return f"{'in' if name == 'center' else 'on' if name in ('left', 'right') else 'at'} the {name}"
