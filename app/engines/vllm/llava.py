"""The model that `plugin.py` registers. It overrides two private methods, which is why vLLM is pinned."""

from typing import Any

from vllm.model_executor.models.llava import LlavaDummyInputsBuilder
from vllm.model_executor.models.llava_next import (
    LlavaNextForConditionalGeneration,
    LlavaNextMultiModalProcessor,
    LlavaNextProcessingInfo,
)
from vllm.multimodal import MULTIMODAL_REGISTRY


class SingleViewInfo(LlavaNextProcessingInfo):  # type: ignore[misc]
    def is_single(self, height: int, width: int) -> bool:
        return bool(height == width == self.get_vision_encoder_info().get_image_size())

    def get_num_image_tokens(self, *, image_width: int, image_height: int) -> Any:
        if self.is_single(image_height, image_width):
            return self.get_vision_encoder_info().get_patch_grid_length() ** 2
        return super().get_num_image_tokens(image_width=image_width, image_height=image_height)


class SingleViewProcessor(LlavaNextMultiModalProcessor):  # type: ignore[misc]
    def _postprocess_hf_mm_data(self, *args: Any, **kwargs: Any) -> Any:
        data = super()._postprocess_hf_mm_data(*args, **kwargs)
        if "pixel_values" in data:
            data["pixel_values"] = [
                tiles[:1] if self.info.is_single(*size) else tiles
                for tiles, size in zip(data["pixel_values"], data["image_sizes"].tolist(), strict=True)
            ]
        return data


@MULTIMODAL_REGISTRY.register_processor(
    SingleViewProcessor, info=SingleViewInfo, dummy_inputs=LlavaDummyInputsBuilder
)
class SingleViewLlavaNext(LlavaNextForConditionalGeneration):  # type: ignore[misc]
    def _merge_image_patch_embeddings(self, image_size: Any, patch_embeddings: Any, *, strategy: str) -> Any:
        if len(patch_embeddings) == 1:
            return patch_embeddings[0]  # vLLM would append a newline token.
        return super()._merge_image_patch_embeddings(image_size, patch_embeddings, strategy=strategy)
