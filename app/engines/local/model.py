"""The local engine's model, with caches of image features and of prompt prefixes."""

import random
import warnings
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

import torch
from cachetools import LRUCache
from transformers import AutoModelForImageTextToText, DynamicCache
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from app.engines import hardware
from app.engines.base import Chunk, Sampling, Usage
from app.engines.local.choices import Chooser, choices
from app.engines.local.qwen import qwen_inputs
from app.engines.local.sampling import TokenStreamer, generation_options, penalize, reseed
from app.engines.patch_merging import enable_patch_merging
from app.engines.quantization import HalfLinear, Int8Linear, can_pack, replace_linears
from app.model import ServedModel
from screens.prompt.families import Qwen3Vl
from screens.prompt.prompter import Prompt
from screens.prompt.views import View
from vga_common.work import checkpoint

# The argument that replaces it is missing from the oldest transformers that vLLM accepts.
warnings.filterwarnings("ignore", "`past_key_values` is deprecated", FutureWarning)

_FEATURE_BYTES = 128 * 2**20
_PREFIX_BYTES = 512 * 2**20
_TOKEN_SECONDS, _VIEW_SECONDS = 0.002, 1  # Rough costs, used only to order requests.

Layers = list[tuple[Any, Any]]
"""The keys and values of each attention layer."""
Position = int | str
"""What fills one position of a prompt: a token, or part of the view with this key."""


class LocalModel:
    def __init__(self, model: ServedModel) -> None:
        self._template = model.prompter.template
        folder, device = model.resolved.folder, hardware.device()
        self._model = AutoModelForImageTextToText.from_pretrained(
            folder, dtype=hardware.fastest_dtype(device), use_safetensors=True
        ).to(device)
        self._is_qwen = isinstance(model.prompter.family, Qwen3Vl)
        # Qwen3.5's recurrent layers keep one state for the whole text, which cannot be cut back to a prefix.
        self._is_recurrent = "linear_attention" in (
            getattr(self._model.config.get_text_config(), "layer_types", None) or ()
        )
        self._approximate = model.approximate and device == "cpu"
        if self._approximate:
            enable_patch_merging(self._model.model.vision_model)
        for module in self._model.modules():
            if type(module).__name__.endswith(("Attention", "MLP")):
                module.register_forward_pre_hook(self._checkpoint)
        self._images = AutoImageProcessor.from_pretrained(folder, backend="pil")
        self._features: LRUCache[tuple[str, str], Any] = LRUCache(
            _FEATURE_BYTES, lambda tensor: tensor.nbytes
        )
        self._prefixes: LRUCache[tuple[Position, ...], Layers] = LRUCache(_PREFIX_BYTES, _size)

    def tune(self) -> None:
        """Converts the weights to int8 or float16 on an x86 CPU, which takes a few seconds once."""
        model = self._model
        if can_pack(model.lm_head.weight):
            if self._approximate:
                replace_linears(model.model.vision_model, Int8Linear)
            replace_linears(model.get_decoder(), Int8Linear if self._approximate else HalfLinear)
            model.lm_head = HalfLinear(model.lm_head.weight, model.lm_head.bias)

    def run(self, prompt: Prompt, sampling: Sampling, tenant: str, emit: Callable[[Chunk], None]) -> None:
        keys = iter([view.key for view in prompt.views for _ in range(view.tokens)])
        image_token = self._template.image_token_id
        positions = (tenant, *(next(keys) if token == image_token else token for token in prompt.token_ids))
        streamer = TokenStreamer(self._template.decode, sampling, emit)
        options = generation_options(sampling)
        processors = [streamer.keep_logprobs, partial(penalize, sampling, len(prompt.token_ids))]
        ends = self._model.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        if replies := choices(sampling.response_format):
            processors.append(Chooser(self._template, replies, ends, len(prompt.token_ids)))
        if options["do_sample"]:
            seeds = random.Random(None if sampling.seed is None else sampling.seed % 2**64)
            processors.append(partial(reseed, seeds))
        with torch.inference_mode():
            cache = self._cached_prefix(positions)
            checkpoint(ahead=_TOKEN_SECONDS * (len(prompt.token_ids) - cache.get_seq_length()))
            ids = torch.tensor([prompt.token_ids], device=self._model.device)
            if self._is_qwen:
                cache, inputs = qwen_inputs(self._model, self._images, prompt.views, ids, cache)
                cached = int(cache.get_seq_length())  # A recurrent layer counts in a tensor.
            else:
                inputs, cached = {}, cache.get_seq_length()
                self._prefill(ids, prompt.views, tenant, cache)
            self._model.generate(
                input_ids=ids,
                **inputs,
                attention_mask=torch.ones_like(ids),
                past_key_values=cache,
                logits_processor=processors,
                stopping_criteria=[streamer.add_token],
                **options,
            )
        layers = [] if self._is_recurrent else [(layer.keys, layer.values) for layer in cache.layers]
        if 0 < _size(layers) <= _PREFIX_BYTES:
            self._prefixes[positions] = layers
        usage = Usage(ids.shape[1], cached, len(streamer.tokens))
        streamer.finish(ends, usage)

    def _checkpoint(self, *_: Any) -> None:
        """Lets another request run, then restores `rope_deltas`, which Qwen keeps on the shared model."""
        state = vars(self._model.model)
        offsets = state.get("rope_deltas")
        checkpoint()
        state["rope_deltas"] = offsets

    def _prefill(self, ids: Any, views: list[View], tenant: str, cache: Any) -> None:
        """Cache all but the last token, so that a request takes the same steps when it is repeated."""
        embeddings = self._model.get_input_embeddings()(ids)
        if views:
            seen = torch.cat([self._image_features(view, tenant) for view in views])
            embeddings[ids == self._template.image_token_id] = seen
        if (unread := embeddings[:, cache.get_seq_length() : -1]).numel():
            self._model.get_decoder()(inputs_embeds=unread, past_key_values=cache, use_cache=True)

    def _cached_prefix(self, positions: tuple[Position, ...]) -> Any:
        """The attention state of the longest start that this prompt shares with an earlier one."""

        def shared(other: tuple[Position, ...]) -> int:
            # The first position is the tenant; the last must be run to get the first logits.
            return sum(takewhile(bool, (a == b for a, b in zip(positions[:-1], other, strict=False)))) - 1

        cache = DynamicCache(config=self._model.config if self._is_recurrent else None)
        best = max(self._prefixes, key=shared, default=())
        if (length := shared(best)) > 0:
            for index, (keys, values) in enumerate(self._prefixes[best]):
                cache.update(keys[:, :, :length], values[:, :, :length], index)
        return cache

    def _image_features(self, view: View, tenant: str) -> Any:
        """One embedding per image token."""
        if (features := self._features.get((tenant, view.key))) is None:
            checkpoint(ahead=_VIEW_SECONDS)
            inputs = self._images(
                [view.image()], return_tensors="pt", **view.family.processor_options(view.single)
            )
            inputs = inputs.to(self._model.device, self._model.dtype)
            if view.single and "image_sizes" in inputs:
                features = self._llava_overview(inputs["pixel_values"][0, :1])
            else:
                features = torch.cat(list(self._model.get_image_features(**inputs).pooler_output))
            self._features[tenant, view.key] = features
        return features

    def _llava_overview(self, pixels: Any) -> Any:
        """transformers' LLaVA-NeXT always tiles, so its single view is the tower and the projector alone."""
        model = self._model.model
        states = model.vision_tower(pixels, output_hidden_states=True).hidden_states
        return model.multi_modal_projector(states[model.config.vision_feature_layer][0, 1:])


def _size(layers: Layers) -> int:
    return sum(keys.nbytes + values.nbytes for keys, values in layers)
