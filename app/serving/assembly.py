"""From settings to a pipeline: which model, on which engine."""

import json

import httpx

from app.embedded import EMBEDDED_NAME, is_embedded, is_merged_copy, resolve_served
from app.engines.local.engine import LocalEngine
from app.engines.vllm.engine import VllmEngine
from app.model import ServedModel
from app.serving.pipeline import Pipeline
from app.serving.workers import Workers
from app.settings import Settings
from screens.prompt.prompter import Prompter
from vga_common.errors import InputError
from vga_common.pins import PINS


class ModelUnknownError(InputError):
    """No model was named, and no vLLM server has said which it serves."""


def assemble(settings: Settings, workers: Workers, preload: bool = False) -> Pipeline:
    urls = settings.engine_urls
    name = settings.model or (_served_by(urls) if urls else None)
    resolved = resolve_served(name, settings.store, weights=not urls)
    measured = is_embedded(name)
    model = ServedModel(resolved, Prompter(resolved.folder), on_demand=measured, approximate=measured)
    engine = VllmEngine(model, settings, workers.metrics) if urls else LocalEngine(model)
    if preload and isinstance(engine, LocalEngine):
        engine.load().tune()
    return Pipeline(model, engine, workers)


def _served_by(urls: list[str]) -> str:
    for url in urls:
        try:
            reply = httpx.get(f"{url}/v1/models", timeout=5, trust_env=False).raise_for_status()
            first = reply.json()["data"][0]
            return _model_of(first["id"], first["root"])
        except httpx.HTTPStatusError as error:
            problem = f"answers HTTP {error.response.status_code}"
        except httpx.HTTPError as error:
            problem = f"cannot be reached ({type(error).__name__})"
        except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError):
            problem = "did not answer as vLLM does"
    raise ModelUnknownError(f"Without --model, vLLM must say which model it serves, but it {problem}.")


def _model_of(name: str, root: str) -> str:
    """Our reference for the model that vLLM serves. A name is preferred, as `root` may be remote."""
    model, _, version = name.partition("@")
    if PINS.get(model) == version:
        return model
    if is_merged_copy(root):
        return EMBEDDED_NAME
    from_store = version and root.endswith(f"{model}/{version}")
    return name if from_store else root
