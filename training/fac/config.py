"""One YAML file that describes a run, and the folders that it works in."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from model_store.names import check_name
from model_store.records import Record, validate
from training.common.jsonfile import read_text
from vga_common.errors import InputError

Share = Annotated[float, Field(ge=0, le=1)]
Dtype = Literal["float32", "bfloat16"]


class Source(Record):
    """A file of LLaVA JSON. A config may give just its name in place of a mapping."""

    file: str = Field(min_length=1)
    limit: PositiveInt | None = None
    """Use a seeded choice of this many samples."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value


class Stage(Record):
    name: str = Field(pattern=r"^[\w-]{1,40}$")
    data: tuple[Source, ...] = Field(min_length=1)
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    """Samples in one step, over all devices."""
    epochs: int = Field(default=1, ge=1, le=1000)
    warmup: Share = 0.03
    progression: bool = True
    """Whether to order samples from simple tasks to complex ones, instead of shuffling them."""


class Lora(Record):
    rank: int = Field(ge=1, le=1024)
    alpha: PositiveInt
    top_layers: PositiveInt | None = None
    """Adapt only these, so that the backward pass stops there. The connector then stays as it is."""


class PromptConfig(Record):
    """The settings that decide a sample's tokens."""

    one_view_share: Share = 0.25
    """The share of screens that are shown as one view with their text. The others are shown as tiles."""
    max_tokens: PositiveInt = 4096
    too_long: Literal["refuse", "skip"] = "refuse"
    seed: int = Field(default=0, ge=0, lt=2**31)


class Config(PromptConfig):
    name: Annotated[str, AfterValidator(check_name)]
    base: str = Field(min_length=1)
    stages: tuple[Stage, ...] = Field(min_length=1)
    lora: Lora | None = None
    dtype: Dtype | None = None
    """By default that of the checkpoint to resume from, or else the device's."""
    recompute_above: int | None = Field(default=None, ge=0)
    """A pass of more tokens uses gradient checkpointing in enough layers to need no more memory than this."""
    cache_tower: bool = True
    checkpoint_steps: PositiveInt = 100

    @model_validator(mode="after")
    def _distinct_stages(self) -> Self:
        if len({stage.name for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have the same name")
        return self


@dataclass(frozen=True)
class RunPaths:
    """What differs between machines, and so stays out of the config and the lineage."""

    data: Path
    out: Path
    cache: Path
    images: Path | None = None
    store: str | None = None


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    """Refuses a repeated key, where PyYAML would silently keep the later value."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, count in Counter(str(key.value) for key, _ in node.value).items():
            if count > 1:
                raise ValueError(f"it has the key {key} twice")
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> Config:
    try:
        document = yaml.load(read_text(path), _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path} must hold a mapping with name, base and stages.")
    return validate(Config, document, str(path))
