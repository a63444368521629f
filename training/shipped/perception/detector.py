"""The convolutional network behind `screens.perception.networks.detector`."""

from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from screens.perception.networks.detector import CHANNELS, FEATURES

_PIXEL_MEAN, _PIXEL_SPREAD = 114, 58


class _Conv(nn.Module):  # type: ignore[misc]
    def __init__(
        self, inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs)
        self._relu = relu

    def forward(self, x: Any) -> Any:
        if self.conv.groups > 1 and self.conv.stride[0] > 1:
            # In bfloat16, its gradient has no fast kernel.
            with torch.autocast("cpu", enabled=False):
                x = self.conv(x.float()).to(x.dtype)
        else:
            x = self.conv(x)
        x = self.bn(x)
        return functional.relu(x, inplace=True) if self._relu else x


class _Bottleneck(nn.Sequential):  # type: ignore[misc]
    """MobileNetV4's block, under timm's names. A kernel size of 0 leaves that depthwise step out."""

    def __init__(self, inputs: int, wide: int, outputs: int, first: int, second: int) -> None:
        super().__init__()
        self._residual = inputs == outputs
        if first:
            self.dw_start = _Conv(inputs, inputs, first, groups=inputs, relu=False)
        self.pw_exp = _Conv(inputs, wide)
        if second:
            self.dw_mid = _Conv(wide, wide, second, 1 if self._residual else 2, groups=wide)
        self.pw_proj = _Conv(wide, outputs, relu=False)

    def forward(self, x: Any) -> Any:
        return x + super().forward(x) if self._residual else super().forward(x)


class Detector(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stem = _Conv(3, 32, 3, 2)
        third = [(64, 192, 96, 5, 5), *[(96, 192, 96, 0, 3)] * 4, (96, 384, 96, 3, 0)]
        fourth = [(96, 576, 128, 3, 3), (128, 512, 128, 5, 5), (128, 512, 128, 0, 5), (128, 384, 128, 0, 5)]
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(_Conv(32, 32, 3, 2), _Conv(32, 32)),
                nn.Sequential(_Conv(32, 96, 3, 2), _Conv(96, 64)),
                *(nn.Sequential(*(_Bottleneck(*block) for block in stage)) for stage in (third, fourth)),
            ]
        )
        self.coarse = _Conv(2 * 128, 96, 3)
        self.middle = _Conv(3 * 96, 96)
        self.middle_mix = _Conv(96, 96, 3)
        self.fine = _Conv(96 + 64 + 64, FEATURES)
        self.detail = _Conv(32, 64, 3, 2)
        self.fine_mix = nn.Sequential(_Conv(FEATURES, FEATURES, 3), _Conv(FEATURES, FEATURES, 3))
        self.head = nn.Conv2d(FEATURES, len(CHANNELS), 1)
        # Nearly every cell is in nothing.
        self.head.bias.data = torch.tensor([4.0 * name.endswith(".nothing") for name in CHANNELS])

    def load_backbone(self, path: str) -> None:
        renamed = {
            {"conv_stem": "stem.conv", "bn1": "stem.bn"}.get(head, head)
            + "."
            + rest.replace("bn1", "bn"): tensor
            for name, tensor in load_file(path).items()
            for head, _, rest in [name.partition(".")]
        }
        renamed["stem.conv.weight"] /= _PIXEL_SPREAD
        missing = self.load_state_dict(renamed, strict=False).missing_keys
        assert not any(name.startswith(("stem", "blocks")) for name in missing)
        # On a CPU, the first layers and the 5x5 depthwise kernels would take most of a step to train.
        for layer in (self.stem, self.blocks[0][0]):
            layer.conv, layer.bn = (
                nn.utils.fuse_conv_bn_eval(layer.conv.eval(), layer.bn.eval()),
                nn.Identity(),
            )
            layer.requires_grad_(False)
        for module in self.modules():
            if isinstance(module, nn.Conv2d) and module.kernel_size == (5, 5):
                module.requires_grad_(False)

    def forward(self, pixels: Any) -> tuple[Any, Any]:
        """From RGB in 0 to 255, the features and the predictions of each 8x8 cell."""
        x, maps = self.stem(pixels - _PIXEL_MEAN), []
        for stage in self.blocks:
            x = stage(x)
            maps.append(x)
        by4, by8, by16, by32 = maps
        x = self.coarse(torch.cat([by32, _row_mean(by32)], 1))
        x = self.middle_mix(self.middle(torch.cat([_doubled(x), by16, _row_mean(by16)], 1)))
        x = self.fine(torch.cat([_doubled(x), by8, self.detail(by4)], 1))
        x = x + self.fine_mix(x)
        return x, self.head(x)


def _row_mean(x: Any) -> Any:
    """A field is as wide as the screen, so each cell is told what its whole row holds."""
    return x.mean(3, keepdim=True).expand_as(x)


def _doubled(x: Any) -> Any:
    return functional.interpolate(x, scale_factor=2.0)
