"""Trains the teacher of the compact expression model on an NVIDIA GPU.

    python models/teacher/teacher.py FER2013 PORTRAITS teacher.onnx

Large networks learn from the votes. They are too slow to ask on a CPU, so a small one then learns their mean
answer to many views, and is written as a model file for mien train --teacher. Nothing from here ships.
"""

import json
import math
import sys
from collections.abc import Callable
from pathlib import Path

import faces
import onnx
import torch
from faces import LABELS, SIZE, Faces
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model

DEVICE = "cuda"
BACKBONE = "facebook/dinov2-small"
TRANSFORMER_STEPS, RESNET_STEPS, VIEW_BATCHES, TEACHER_STEPS = 3000, 9000, 2000, 40000
# The teacher learns answers that are softened by this factor, in which the unlikely labels still count.
TEMPERATURE = 2


class Transformer(nn.Module):
    """DINOv2 with a new last layer."""

    def __init__(self) -> None:
        super().__init__()
        self.body = Dinov2Model.from_pretrained(BACKBONE, drop_path_rate=0.1)
        self.head = nn.Linear(2 * self.body.config.hidden_size, len(LABELS))

    def forward(self, image: Tensor) -> Tensor:
        large = functional.interpolate(image, 154, mode="bilinear")
        tokens = self.body(large.expand(-1, 3, -1, -1)).last_hidden_state
        return self.head(torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1))[:, :, None, None]


class Skip(nn.Sequential):
    """Adds its layers' output to their input."""

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def convolution(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


def resnet(channels: int, stride: int, *stages: tuple[int, int]) -> nn.Module:
    """Builds a residual network. Each stage halves the image, and has its channels and its number of skips."""
    layers = [convolution(1, channels, stride, 5)]
    for width, skips in stages:
        layers.append(convolution(channels, width, 2))
        layers.extend(Skip(convolution(width, width)) for _ in range(skips))
        channels = width
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Conv2d(channels, len(LABELS), 1))
    return network.to(memory_format=torch.channels_last)


def logits(network: nn.Module, pixels: Tensor) -> Tensor:
    with torch.autocast(DEVICE, torch.bfloat16, cache_enabled=False):
        return network(faces.normalised(pixels)).flatten(1).float()


def recorded(step: Callable[[], None]) -> Callable[[], None]:
    """Returns a step as a CUDA graph, since launching its kernels one by one takes longer than they do."""
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def fit(network: nn.Module, batch: Callable[[], Faces], steps: int, highest_rate: float) -> nn.Module:
    network.to(DEVICE).train()
    rate = torch.zeros((), device=DEVICE)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True, capturable=True)

    def step() -> None:
        views = batch()
        optimiser.zero_grad()
        functional.cross_entropy(logits(network, views.pixels), views.votes).backward()
        optimiser.step()

    torch.cuda.synchronize()
    replay = recorded(step)
    for i in range(steps):
        rate.fill_(highest_rate * min(10 * i / steps, 1) * (1 + math.cos(math.pi * i / steps)) / 2)
        replay()
    return network.eval()


@torch.no_grad()
def answers(networks: list[nn.Module], pixels: Tensor) -> Tensor:
    return torch.stack([logits(network, pixels) for network in networks]).mean(0)


def score(name: str, networks: list[nn.Module], validation: Faces) -> None:
    labels = validation.votes.argmax(1)
    right = (answers(networks, validation.pixels).argmax(1) == labels).float()
    recall = torch.stack([right[labels == label].mean() for label in range(len(LABELS))]).mean()
    print(f"{name}: validation accuracy {right.mean():.2%}, mean recall {recall:.2%}", flush=True)


def views(train: Faces, count: int, mixed: float) -> Faces:
    batch = faces.drawn(train, count)
    return faces.mixed(Faces(faces.erased(faces.moved(batch.pixels, 1), 0.3), batch.votes), mixed)


def spoilt(batch: Faces, noisy: float) -> Faces:
    return Faces(faces.spoilt(batch.pixels, noisy), batch.votes)


def ensemble(train: Faces, validation: Faces) -> list[nn.Module]:
    def batch() -> Faces:
        return spoilt(views(train, 256, 0.25), 0.05)

    networks = [fit(Transformer(), batch, TRANSFORMER_STEPS, rate) for rate in (4e-5, 7e-5, 1e-4)]
    networks.append(fit(resnet(64, 1, (128, 3), (256, 3), (512, 2)), batch, RESNET_STEPS, 0.003))
    for i, network in enumerate(networks):
        score(f"network {i + 1}", [network], validation)
    score("together", networks, validation)
    return networks


def distil(networks: list[nn.Module], train: Faces) -> nn.Module:
    """Trains the teacher. It sees each view spoilt and a little moved, and must give the clean view's answer."""
    shown = [views(train, 1024, 0.5).pixels.byte() for _ in range(VIEW_BATCHES)]
    told = [(answers(networks, pixels.float()) / TEMPERATURE).softmax(1) for pixels in shown]
    lessons = Faces(torch.cat(shown), torch.cat(told))

    def batch() -> Faces:
        chosen = faces.drawn(lessons, 1024)
        return spoilt(Faces(faces.moved(chosen.pixels, 0.15), chosen.votes), 0.2)

    return fit(resnet(32, 2, (64, 2), (128, 1), (160, 1)), batch, TEACHER_STEPS, 0.005)


def write(network: nn.Module, path: Path) -> None:
    example = torch.zeros(2, 1, SIZE, SIZE, device=DEVICE)
    axes = {"image": {0: "batch"}, "logits": {0: "batch"}}
    torch.onnx.export(
        network, (example,), path, input_names=["image"], output_names=["logits"], dynamic_axes=axes, dynamo=False
    )
    model = onnx.load(path)
    card = {"format": 1, "name": "teacher", "labels": LABELS, "size": SIZE, "crop": "fer2013", "descriptors": ["image"]}
    onnx.helper.set_model_props(model, {"mien": json.dumps(card)})
    onnx.save(model, path)


def main(fer: Path, portraits: Path, output: Path) -> None:
    torch.manual_seed(1)
    torch.backends.cudnn.benchmark = True
    train, validation = faces.read(fer, portraits, DEVICE)
    teacher = distil(ensemble(train, validation), train)
    score("teacher", [teacher], validation)
    write(teacher, output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
