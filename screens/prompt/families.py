"""Model families: how each one wants a screenshot, and exactly what that costs in tokens."""

import json
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

from screens.geometry import Size, is_tablet
from screens.prompt.tools import CallForm
from vga_common.errors import InputError
from vga_common.types import Json

IMAGE_TOKEN = "<image>"


@dataclass(frozen=True)
class Family(ABC):
    tile: int
    """The side of the square that the vision tower reads at once."""
    tile_tokens: int

    name: ClassVar[str]
    image_token: ClassVar[str] = IMAGE_TOKEN
    resample: ClassVar[Literal["catmull_rom", "lanczos3"]]
    """The filter that its processor resizes with. The first is what Pillow calls bicubic."""
    coordinate_scale: ClassVar[int | Literal["pixels"] | None]
    """The far edge when the model writes a point, or the view's own pixels; None if it writes none."""
    mixes_views: ClassVar[bool]
    """Whether one prompt can hold both single and tiled images."""
    turn_markers: ClassVar[tuple[str, ...]] = ()
    """Text that the chat template gives a meaning to, though the tokenizer does not reserve it."""
    open_tokens: ClassVar[tuple[str, ...]] = ()
    """Reserved tokens that agents write on purpose, and that can neither end a turn nor move an image."""
    has_system_turn: ClassVar[bool] = False
    image_first: ClassVar[bool] = True
    """Whether it was trained with a turn's image before its text, however they were given."""
    call_form: ClassVar[CallForm] = "hermes"
    brevity: ClassVar[str] = ""
    """What to add to a question for a short answer."""
    pointing: ClassVar[str] = ""
    """What to add to a request to get a point."""

    @classmethod
    @abstractmethod
    def from_configs(cls, model: Json, image_processor: Json) -> Self: ...

    @abstractmethod
    def tiled_size(self, size: Size) -> Size:
        """The size to send for anyres: no more pixels than its tiles hold."""

    @abstractmethod
    def tiled_tokens(self, size: Size) -> int:
        """How many image tokens an image of this size costs at anyres."""

    def single_size(self, size: Size) -> Size:
        return self.tile, self.tile

    def tokens(self, size: Size, single: bool) -> int:
        """How many tokens an image costs when it is sent at this size."""
        return self.tile_tokens if single else self.tiled_tokens(size)

    def placeholder(self, size: Size, single: bool) -> str:
        """The text that the processor puts in place of one image."""
        return self.image_token * self.tokens(size, single)

    def processor_options(self, single: bool) -> Json:
        return {}


@dataclass(frozen=True)
class LlavaNext(Family):
    canvases: tuple[Size, ...]

    name = "llava-next"
    resample = "catmull_rom"
    coordinate_scale = 1
    mixes_views = True
    turn_markers = ("[INST]", "[/INST]", "<<SYS>>", "<</SYS>>", "USER:", "ASSISTANT:")

    @classmethod
    def from_configs(cls, model: Json, image_processor: Json) -> Self:
        vision = model["vision_config"]
        tile = vision["image_size"]
        canvases = tuple((width, height) for height, width in model["image_grid_pinpoints"])
        return cls(tile, (tile // vision["patch_size"]) ** 2, canvases)

    def tiled_size(self, size: Size) -> Size:
        width, height = size
        canvas = self._canvas(size)
        scale = min(canvas[0] / width, canvas[1] / height)
        wanted = canvas, self.tiled_tokens(size)
        # Rounding an edge can tip it into another row of tokens, so try its neighbours too.
        while scale < 1:
            w, h = math.ceil(round(width * scale, 7)), math.ceil(round(height * scale, 7))
            by_width = canvas[0] / width < canvas[1] / height
            for nudge in (0, -1, 1):
                small = (w, max(h + nudge, 1)) if by_width else (max(w + nudge, 1), h)
                if (
                    small != (self.tile, self.tile)
                    and (self._canvas(small), self.tiled_tokens(small)) == wanted
                ):
                    return small
            scale *= 2
        return (width - 1, height - 1) if size == (self.tile, self.tile) else size

    def tiled_tokens(self, size: Size) -> int:
        width, height = size
        columns, rows = (side // self.tile * math.isqrt(self.tile_tokens) for side in self._canvas(size))
        # The letterbox is cut off again, evenly from both sides.
        if width / height > columns / rows:
            rows -= (rows - int(round(height * (columns / width), 7))) // 2 * 2
        else:
            columns -= (columns - int(round(width * (rows / height), 7))) // 2 * 2
        return self.tile_tokens + rows * (columns + 1)  # Each row ends in a newline token.

    def _canvas(self, size: Size) -> Size:
        """The canvas that keeps most of the image's pixels, and among those the smallest."""
        width, height = size

        def merit(canvas: Size) -> tuple[int, int]:
            scale = min(canvas[0] / width, canvas[1] / height)
            return min(int(width * scale) * int(height * scale), width * height), -canvas[0] * canvas[1]

        return max(self.canvases, key=merit)


@dataclass(frozen=True)
class SmolVlm(Family):
    """Its processor would make twelve tiles, but two are enough for a phone's text and four for a tablet."""

    name = "smolvlm"
    resample = "lanczos3"
    coordinate_scale = None
    mixes_views = False  # Splitting is an option of the whole request.
    brevity = "Give a very brief answer."

    @classmethod
    def from_configs(cls, model: Json, image_processor: Json) -> Self:
        tile = image_processor["max_image_size"]["longest_edge"]
        side = tile // model["vision_config"]["patch_size"] // model["scale_factor"]
        return cls(tile, side**2)

    def tiled_size(self, size: Size) -> Size:
        columns, rows = self._grid(size)
        return columns * self.tile, rows * self.tile

    def tiled_tokens(self, size: Size) -> int:
        columns, rows = self._grid(size)
        return (columns * rows + 1) * self.tile_tokens

    def placeholder(self, size: Size, single: bool) -> str:
        edge, tile = "<fake_token_around_image>", IMAGE_TOKEN * self.tile_tokens
        columns, rows = (0, 0) if single else self._grid(size)
        lines = [
            "".join(f"{edge}<row_{row + 1}_col_{column + 1}>{tile}" for column in range(columns)) + "\n"
            for row in range(rows)
        ]
        return "".join(lines) + "\n" * bool(lines) + f"{edge}<global-img>{tile}{edge}"

    def processor_options(self, single: bool) -> Json:
        # A view has its size already. Left to resize, the processor would blow it up and shrink it again.
        tiling: Json = {"do_image_splitting": False} if single else {"size": {"longest_edge": 2 * self.tile}}
        return tiling | {"do_resize": False}

    def _grid(self, size: Size) -> Size:
        return (2, 2) if is_tablet(size) else (2, 1) if size[0] > size[1] else (1, 2)


@dataclass(frozen=True)
class Qwen3Vl(Family):
    """It reads an image of any size whole, at one token a tile. Its single view is just a smaller image."""

    min_pixels: int
    max_pixels: int

    name = "qwen3-vl"
    image_token = "<|image_pad|>"
    resample = "catmull_rom"
    coordinate_scale: ClassVar[int | Literal["pixels"]] = 1000
    mixes_views = True
    open_tokens = tuple(
        f"<{slash}{tag}>" for tag in ("tool_call", "tool_response", "think") for slash in ("", "/")
    )
    has_system_turn = True
    image_first = False  # Its agents, such as MAI-UI and UI-Venus, send the text first.
    brevity = "Answer briefly."
    pointing = "Give the point to tap as (x, y), each from 0 to 1000. If it is not on the screen, say so."

    _SINGLE_TOKENS: ClassVar[int] = 576
    _MAX_ASPECT: ClassVar[int] = 200  # The processor refuses anything thinner.

    @classmethod
    def from_configs(cls, model: Json, image_processor: Json) -> Self:
        vision, size = model["vision_config"], image_processor.get("size") or {}
        # A config may leave out the sizes that are its class's defaults, but the processor's does not.
        patch = image_processor.get("patch_size") or vision["patch_size"]
        return cls(
            patch * (image_processor.get("merge_size") or vision["spatial_merge_size"]),
            1,
            image_processor.get("min_pixels") or size["shortest_edge"],
            image_processor.get("max_pixels") or size["longest_edge"],
        )

    def tiled_size(self, size: Size) -> Size:
        return self._snapped(size, self.max_pixels)

    def single_size(self, size: Size) -> Size:
        return self.tiled_size(self._snapped(size, self._SINGLE_TOKENS * self.tile**2))

    def tiled_tokens(self, size: Size) -> int:
        return math.prod(self.tiled_size(size)) // self.tile**2

    def tokens(self, size: Size, single: bool) -> int:
        return self.tiled_tokens(size)

    def _snapped(self, size: Size, most: int) -> Size:
        """Rounds a size to whole tiles within the bounds on area, so that the processor keeps it."""
        tiles = [round(side / self.tile) for side in size]
        area = math.prod(tiles) * self.tile**2
        if area > most:
            shrink = math.sqrt(math.prod(size) / most)
            tiles = [max(math.floor(side / shrink / self.tile), 1) for side in size]
        elif area < self.min_pixels:
            grow = math.sqrt(self.min_pixels / math.prod(size))
            tiles = [math.ceil(side * grow / self.tile) for side in size]
        width, height = (min(count, self._MAX_ASPECT * min(tiles)) * self.tile for count in tiles)
        return width, height


@dataclass(frozen=True)
class Qwen35(Qwen3Vl):
    """It sees and points as Qwen3-VL does."""

    name = "qwen3.5"
    call_form = "qwen3_xml"


@dataclass(frozen=True)
class Qwen25Vl(Qwen3Vl):
    """It sizes an image as Qwen3-VL does, and writes points in the pixels of that size."""

    name = "qwen2.5-vl"
    coordinate_scale = "pixels"
    pointing = "Give the point to tap as (x, y), in pixels. If it is not on the screen, say so."


_FAMILIES: dict[str, type[Family]] = {
    "LlavaNextForConditionalGeneration": LlavaNext,
    "Idefics3ForConditionalGeneration": SmolVlm,
    "Qwen3VLForConditionalGeneration": Qwen3Vl,
    "Qwen3VLMoeForConditionalGeneration": Qwen3Vl,
    "Qwen3_5ForConditionalGeneration": Qwen35,
    "Qwen3_5MoeForConditionalGeneration": Qwen35,
    "Qwen2_5_VLForConditionalGeneration": Qwen25Vl,
}


def _family_class(config: Json) -> type[Family]:
    architecture = (config.get("architectures") or [config.get("model_type")])[0]
    if architecture not in _FAMILIES:
        raise InputError(
            f"The architecture {architecture} is not supported; use one of {', '.join(_FAMILIES)}.",
            code="unsupported_architecture",
            param="model",
        )
    return _FAMILIES[architecture]


def family_name(config: Json) -> str:
    return _family_class(config).name


def read_config(folder: Path, name: str) -> Json:
    """One of a checkpoint's JSON files; empty if it has none of that name."""
    path = folder / name
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a JSON object: {error}", param="model") from None


def load_family(folder: Path) -> Family:
    model = read_config(folder, "config.json")
    # transformers 5 nests what 4 kept in a file of its own.
    nested = read_config(folder, "processor_config.json").get("image_processor")
    try:
        return _family_class(model).from_configs(
            model, nested or read_config(folder, "preprocessor_config.json")
        )
    except KeyError as error:
        raise InputError(f"The model's config in {folder} lacks {error}.", param="model") from None
