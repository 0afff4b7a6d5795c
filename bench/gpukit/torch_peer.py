"""Runs the nodes of ONNX files with PyTorch, eagerly and in float32, and times them from the host's memory and back.

It reads a list of jobs as JSON, and prints each network's outputs and its seconds for each size of batch.
"""

import base64
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, TypedDict

import onnx  # type: ignore[import-not-found, unused-ignore]
import torch
from torch import Tensor
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Flat(TypedDict):
    """A tensor as Go writes it: with either its numbers, or its bytes in Base64."""

    Shape: list[int]
    Data: list[float] | None
    Bytes: str | None


class Job(TypedDict):
    Path: str
    Inputs: list[Flat]
    Batches: list[int]
    Each: float


def convolution(settings: dict[str, Any]) -> Callable[..., Tensor]:
    top, left, bottom, right = settings["pads"]
    options = {"stride": settings["strides"], "groups": settings["group"]}
    if (top, left) == (bottom, right):
        return lambda x, *weights: functional.conv2d(x, *weights, padding=(top, left), **options)
    return lambda x, *weights: functional.conv2d(functional.pad(x, (left, right, top, bottom)), *weights, **options)


def operator(node: onnx.NodeProto) -> Callable[..., Tensor]:
    """Returns a function for one of the operators that models/nn writes."""
    settings = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    if node.op_type == "Conv":
        return convolution(settings)
    window = (settings.get("kernel_shape"), settings.get("strides"), settings.get("pads", [])[:2])
    operators: dict[str, Callable[..., Tensor]] = {
        "Add": torch.add,
        "AveragePool": lambda x: functional.avg_pool2d(x, *window),
        "BatchNormalization": lambda x, scale, shift, mean, variance: functional.batch_norm(
            x, mean, variance, scale, shift, eps=settings["epsilon"]
        ),
        "Concat": lambda *parts: torch.cat(parts, 1),
        "DequantizeLinear": lambda x, factor, zero: (x.float() - zero) * factor,
        "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
        "Identity": lambda x: x,
        "MaxPool": lambda x: functional.max_pool2d(x, *window),
        "Mul": torch.mul,
        "PRelu": lambda x, slopes: functional.prelu(x, slopes.flatten()),
        "Relu": torch.relu,
        "Reshape": lambda x, shape: x.reshape(len(x), *shape[1:]),
        "Resize": lambda x, _: functional.interpolate(x, scale_factor=2, mode="bilinear"),
        "Sigmoid": torch.sigmoid,
        "Slice": lambda x, start, end, _: x[:, start[0] : end[0]],
        "Transpose": lambda x: x.permute(settings["perm"]),
    }
    return operators[node.op_type]


class Network:
    def __init__(self, path: str) -> None:
        graph = onnx.load(path).graph
        self.inputs = [port.name for port in graph.input]
        self.outputs = [port.name for port in graph.output]
        self.steps = [(operator(node), [name for name in node.input if name], node.output[0]) for node in graph.node]
        self.constants: dict[str, Any] = {}
        for constant in graph.initializer:
            values = torch.tensor(onnx.numpy_helper.to_array(constant))
            self.constants[constant.name] = values.to(DEVICE) if values.is_floating_point() else values.tolist()

    def __call__(self, inputs: list[Tensor]) -> list[Tensor]:
        values = self.constants | {name: x.to(DEVICE) for name, x in zip(self.inputs, inputs, strict=True)}
        for function, arguments, result in self.steps:
            values[result] = function(*[values[name] for name in arguments])
        return [values[name].cpu() for name in self.outputs]


def median_seconds(network: Network, inputs: list[Tensor], duration: float) -> float:
    seconds: list[float] = []
    while len(seconds) < 3 or sum(seconds) < duration:
        start = time.perf_counter()
        network(inputs)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def tensor(flat: Flat) -> Tensor:
    if flat["Bytes"] is None:
        return torch.tensor(flat["Data"], dtype=torch.float32).reshape(flat["Shape"])
    return torch.frombuffer(bytearray(base64.b64decode(flat["Bytes"])), dtype=torch.uint8).reshape(flat["Shape"])


def measure(job: Job) -> dict[str, Any]:
    network = Network(job["Path"])
    samples = [tensor(flat) for flat in job["Inputs"]]
    seconds = {}
    for size in job["Batches"]:
        inputs = [x[torch.arange(size) % len(x)] for x in samples]
        median_seconds(network, inputs, 0)  # cuDNN plans in the first runs.
        seconds[size] = median_seconds(network, inputs, job["Each"])
    outputs = [Flat(Shape=list(y.shape), Data=y.flatten().tolist(), Bytes=None) for y in network(samples)]
    return {"Outputs": outputs, "Seconds": seconds}


def main() -> None:
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    name = torch.cuda.get_device_name() if DEVICE == "cuda" else "the CPU"
    networks = [measure(job) for job in json.load(sys.stdin)]
    json.dump({"Runtime": f"PyTorch {torch.__version__} runs on {name}", "Networks": networks}, sys.stdout)


if __name__ == "__main__":
    main()
