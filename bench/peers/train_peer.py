"""Trains the dual-channel network in PyTorch for a few steps, and prints faces a second.

The faces are random and ready in memory, in PyTorch's favour: Mien's rate includes augmentation.
"""

import time

import torch
from torch import nn

BATCH, WARM_UP, STEPS = 64, 20, 200


def vgg(*blocks: list[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    channels = 1
    for block in blocks:
        for width in block:
            layers += [nn.Conv2d(channels, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
            channels = width
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers[:-1], nn.AdaptiveAvgPool2d(1), nn.Flatten())


def rate(layout: torch.memory_format) -> float:
    image = vgg([16, 16], [32, 32], [64, 64, 64], [96, 96, 96], [128, 128])
    edges = vgg([8], [16], [32, 32], [48, 48], [64, 128])
    head = nn.Sequential(nn.Dropout(0.2), nn.Linear(128, 8))
    network = nn.ModuleList([image, edges, head]).to(memory_format=layout)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    faces, votes = torch.randn(BATCH, 1, 48, 48).to(memory_format=layout), torch.rand(BATCH, 8).softmax(1)
    start = 0.0
    for step in range(WARM_UP + STEPS):
        if step == WARM_UP:
            start = time.perf_counter()
        optimiser.zero_grad()
        nn.functional.cross_entropy(head(0.9 * image(faces) + 0.1 * edges(faces)), votes).backward()
        optimiser.step()
    return STEPS * BATCH / (time.perf_counter() - start)


if __name__ == "__main__":
    for memory_layout in (torch.contiguous_format, torch.channels_last):
        print(f"PyTorch {torch.__version__}, {memory_layout}: {rate(memory_layout):.0f} faces/s")
