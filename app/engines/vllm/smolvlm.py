"""vLLM's SmolVLM on a CPU, with int8 weights and merged patches if `vga engine` asks for them."""

from collections.abc import Callable
from typing import Any

import torch
from vllm.model_executor.layers.linear import LinearBase, UnquantizedLinearMethod
from vllm.model_executor.models.idefics3 import Idefics3ForConditionalGeneration

from app.engines.patch_merging import enable_patch_merging
from app.engines.quantization import HalfLinear, Int8Linear, can_pack
from app.engines.vllm.plugin import INT8_AND_MERGED_PATCHES


class PackedMethod(UnquantizedLinearMethod):  # type: ignore[misc]
    def __init__(self, kind: Callable[[Any, Any], Any]) -> None:
        super().__init__()
        self._kind = kind

    def process_weights_after_loading(self, layer: Any) -> None:
        self._linear = self._kind(layer.weight, None)
        layer.weight = torch.nn.Parameter(torch.empty(0), requires_grad=False)

    def apply(self, layer: Any, x: Any, bias: Any = None) -> Any:
        return self._linear(x) if bias is None else self._linear(x).add_(bias)


class CpuSmolVlm(Idefics3ForConditionalGeneration):  # type: ignore[misc]
    def __init__(self, *, vllm_config: Any, prefix: str = "") -> None:
        super().__init__(vllm_config=vllm_config, prefix=prefix)
        wanted = vllm_config.additional_config.get(INT8_AND_MERGED_PATCHES)
        # Merging makes the tensors' shapes depend on the pixels, which a compiled model does not allow.
        self._approximate = wanted and vllm_config.model_config.enforce_eager
        if self._approximate and can_pack(self.lm_head.weight) and not vllm_config.quant_config:
            self.lm_head.quant_method = PackedMethod(HalfLinear)
            for layer in (*self.model.vision_model.modules(), *self.model.text_model.modules()):
                if isinstance(layer, LinearBase):
                    layer.quant_method = PackedMethod(Int8Linear)

    def process_weights_after_loading(self) -> None:
        if self._approximate:
            enable_patch_merging(self.model.vision_model)
