"""Writes timm.json: what timm's own networks make of a fixed picture, at each depth.

Usage: python timm_features.py FOLDER > timm.json

It needs torch and timm, and FOLDER as MIEN_BACKBONES takes it. ResNet-101 gets made-up weights,
which backbone_test.go makes alike.
"""

import json
import sys
import zlib

import timm
import torch
from safetensors.torch import load_file

SIDE = 96


def waves(count: int, phase: float) -> torch.Tensor:
    return torch.sin(phase + 0.001 * torch.arange(count, dtype=torch.float64) ** 2).float()


def made_up(key: str, like: torch.Tensor) -> torch.Tensor:
    values = waves(like.numel(), zlib.crc32(key.encode()) % 1000).reshape(like.shape)
    if like.dim() == 4:
        return values / like[0].numel() ** 0.5
    return 0.1 * values + (1 if key.endswith(("weight", "running_var")) else 0)


def features(name: str) -> dict[int, list[float]]:
    network = timm.create_model(name).eval()
    if name == "resnet101":
        network.load_state_dict({k: made_up(k, v) for k, v in network.state_dict().items()})
    else:
        network.load_state_dict(load_file(f"{sys.argv[1]}/{name}.safetensors"), strict=False)
    kinds = ("BasicBlock", "Bottleneck", "DepthwiseSeparableConv", "InvertedResidual")
    blocks = [m for key, m in network.named_modules() if type(m).__name__ in kinds or key[:-2] == "Mixed_"]
    maps: list[torch.Tensor] = []
    for block in blocks:
        block.register_forward_hook(lambda _, __, output: maps.append(output.clone()))
    with torch.no_grad():
        last = network.forward_features(waves(3 * SIDE * SIDE, 0).reshape(1, 3, SIDE, SIDE))
    maps[-1] = last
    at = {depth: maps[(len(maps) * depth + 50) // 100 - 1].mean((0, 2, 3)) for depth in (25, 50, 75, 100)}
    # Each of eight sums takes every eighth channel, so that all channels count.
    return {depth: [float(f"{v:.6g}") for v in means.reshape(-1, 8).sum(0)] for depth, means in at.items()}


names = ["efficientnet_b0", "inception_v3", "resnet101", "resnet18", "resnet50"]
print("{" + ",\n".join(f'"{name}": {json.dumps(features(name))}' for name in names) + "}")
