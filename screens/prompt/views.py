"""A screenshot as a model is shown it: one view, or the image for anyres tiles."""

from dataclasses import dataclass
from functools import cached_property

from cykooz_resizer import FilterType, ImageData, PixelType, ResizeAlg, ResizeOptions, Resizer
from PIL import Image

from screens.geometry import Size
from screens.image import Screenshot
from screens.prompt.families import Family


@dataclass(frozen=True)
class View:
    """Only `image` touches pixels, so a view that an engine has cached costs nothing.

    Neither kind is cropped or padded, so a fraction of the view is the same fraction of the screenshot.
    """

    shot: Screenshot
    family: Family
    single: bool

    @property
    def key(self) -> str:
        return f"{self.shot.id}-{'single' if self.single else 'tiled'}"

    @cached_property
    def size(self) -> Size:
        return (self.family.single_size if self.single else self.family.tiled_size)(self.shot.size)

    @property
    def tokens(self) -> int:
        return self.family.tokens(self.size, self.single)

    @property
    def scale(self) -> int | Size | None:
        """What the model calls this view's far edges; None if it writes no points."""
        scale = self.family.coordinate_scale
        return self.size if scale == "pixels" else scale

    def image(self) -> Image.Image:
        """Resizes with the filters that the models were trained with, six times as fast as Pillow does."""
        whole = ImageData(*self.shot.size, PixelType.U8x3, self.shot.pixels.tobytes())
        view = ImageData(*self.size, PixelType.U8x3)
        Resizer().resize(whole, view, ResizeOptions(ResizeAlg.convolution(FilterType[self.family.resample])))
        return Image.frombytes("RGB", self.size, view.get_buffer())
