"""Models on the Hugging Face Hub: only the files that are needed, and no request when they are cached."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
)

from model_store.formats.weights import weight_files
from vga_common.errors import InputError
from vga_common.pins import PINS

_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]


def snapshot(model: str, weights: bool) -> Path:
    """The folder of the model's snapshot, which is named after its commit. A pin decides which."""
    try:
        if folder := cached(model, weights):
            return folder
        folder = _fetch(model, weights, offline=False)
    except HFValidationError as error:
        raise InputError(f"{model!r} is not a folder, a store reference or a Hugging Face id.") from error
    except GatedRepoError as error:
        raise InputError(f"{model} is gated on Hugging Face. Accept its terms and set HF_TOKEN.") from error
    except RepositoryNotFoundError as error:
        raise InputError(
            f"{model!r} is not a folder here or a model on Hugging Face. A private model needs HF_TOKEN."
        ) from error
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"{model!r} is not a folder here or cached, and Hugging Face did not provide it: {cause}"
        ) from error
    if not _is_whole(folder, weights):
        raise InputError(f"{model} on Hugging Face has no config, tokenizer, processor or safetensors file.")
    return folder


def cached(model: str, weights: bool) -> Path | None:
    """The snapshot, if all of it is here already."""
    with suppress(LocalEntryNotFoundError):
        if _is_whole(folder := _fetch(model, weights, offline=True), weights):
            return folder
    return None


def _fetch(model: str, weights: bool, offline: bool) -> Path:
    return Path(
        snapshot_download(
            model,
            revision=PINS.get(model),
            allow_patterns=[*_SMALL_FILES, "model*.safetensors"] if weights else _SMALL_FILES,
            ignore_patterns=["*/*"],  # Subfolders hold other formats, such as onnx/.
            local_files_only=offline,
        )
    )


def _is_whole(folder: Path, weights: bool) -> bool:
    """A cache filled by an older client has no listing, so the library cannot tell what it lacks."""
    try:
        if weights:
            weight_files(folder)
    except InputError:
        return False
    return all(
        any(folder.glob(pattern)) for pattern in ("config.json", "tokenizer*", "*processor_config.json")
    )
