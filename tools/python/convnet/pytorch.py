"""A convnet model as a PyTorch module.

It imports nothing of the package, so that the scripts which compare the two engines can use it
where the extension is not built.
"""

import json
import math
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

ACTIVATIONS = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "leaky_relu": nn.LeakyReLU,
    "sigmoid": nn.Sigmoid,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "linear": nn.Identity,
}


def metadata(file: Path | str, key: str) -> Any:
    """`key` is architecture, normalization, classes or framing."""
    from safetensors import safe_open

    with safe_open(file, "pt") as contents:
        return json.loads(contents.metadata()[key])


def window(layer: dict[str, Any]) -> list[Any]:
    """The kernel, the stride and the padding that is equal on both sides."""
    return [layer[key] for key in ("size", "stride", "padding")]


def convolution(layer: dict[str, Any], channels: int) -> nn.Module:
    options = {key: layer[key] for key in ("dilation", "groups", "bias")}
    return nn.Conv2d(channels, layer["filters"], *window(layer), **options)


OPERATIONS: dict[str, Callable[[dict[str, Any], int], nn.Module]] = {
    "conv": convolution,
    "max_pool": lambda layer, _: nn.MaxPool2d(*window(layer)),
    "average_pool": lambda layer, _: nn.AvgPool2d(*window(layer)),
}


def modules_of(layer: dict[str, Any], channels: int) -> Iterator[tuple[str, nn.Module]]:
    """One layer's modules, in order, named so that the model file is their state dict."""
    name = layer["name"]
    below, right = layer["extra_padding"]
    if below or right:
        filler = -math.inf if layer["operation"] == "max_pool" else 0
        yield f"{name}_pad", nn.ConstantPad2d((0, right, 0, below), filler)
    yield name, OPERATIONS[layer["operation"]](layer, channels)
    is_conv = layer["operation"] == "conv"
    suffix = name.removeprefix("conv") if is_conv else f"_{name}"
    if layer["batch_norm"]:
        yield f"bn{suffix}", nn.BatchNorm2d(layer["filters"], momentum=layer["batch_norm_momentum"])
    if is_conv or layer["activation"] != "linear":
        yield f"activation{suffix}", ACTIVATIONS[layer["activation"]]()
    if is_conv:
        yield f"dropout{suffix}", nn.Dropout(layer["dropout"])


class Graph(nn.Module):  # type: ignore[misc, unused-ignore]
    """Layers that each read one earlier map, and may add another before their activation."""

    def __init__(self, layers: list[dict[str, Any]], modules: list[dict[str, nn.Module]]) -> None:
        super().__init__()
        self.steps = [(layer, list(own)) for layer, own in zip(layers, modules, strict=True)]
        for own in modules:
            for name, module in own.items():
                self.add_module(name, module)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        maps = {"input": x}
        for layer, names in self.steps:
            x = maps[layer["from"]]
            for name in names:
                if layer["add"] and name.startswith("activation"):
                    x = x + maps[layer["add"]]
                x = self.get_submodule(name)(x)
            maps[layer["name"]] = x
        return x


def build_network(architecture: dict[str, Any], tensors: Mapping[str, torch.Tensor]) -> nn.Module:
    """In evaluation mode. It takes normalised pixels. A plain stack is an nn.Sequential."""
    layers, modules = [], []
    channels = {"input": architecture["channels"]}
    previous, is_stack = "input", True
    for number, stored in enumerate(architecture["layers"], 1):
        # Files of format version 1 hold plain stacks of convolutions, and do not say so.
        plain = {"name": f"conv{number}", "operation": "conv", "from": previous, "add": None}
        layer = plain | {"groups": 1, "batch_norm_momentum": 0.1} | stored
        layers.append(layer)
        modules.append(dict(modules_of(layer, channels[layer["from"]])))
        is_stack = is_stack and layer["from"] == previous and not layer["add"]
        previous = layer["name"]
        channels[previous] = layer["filters"]
    in_order = OrderedDict(item for own in modules for item in own.items())
    network = nn.Sequential(in_order) if is_stack else Graph(layers, modules)
    network.load_state_dict(tensors)
    return network.eval()


class PixelClassifier(nn.Module):  # type: ignore[misc, unused-ignore]
    """Normalises N x C x H x W pixels from 0 to 255, and gives the scores of `network`.

    In evaluation mode those are the mean over the model's test-time views.
    """

    def __init__(
        self, network: nn.Module, normalization: dict[str, Any], views: dict[str, Any]
    ) -> None:
        super().__init__()
        self.network = network
        self.flip, self.translate = views.get("flip", False), views.get("translate", 0)
        for key in ("mean", "deviation"):
            self.register_buffer(key, torch.tensor(normalization[key]).float().view(-1, 1, 1))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        x = (pixels.to(self.mean.dtype) / 255 - self.mean) / self.deviation
        scores = self.network(x)
        if scores.shape[2] > 1 or scores.shape[3] > 1:
            return scores
        if not self.training:
            scores = self._with_mirror(x, scores)
        if not self.training and self.translate:
            padded = nn.functional.pad(x, [self.translate] * 4, "reflect")
            far = 2 * self.translate
            moved = padded[..., :-far, :-far], padded[..., far:, far:]
            scores = scores / 2 + sum(self._with_mirror(v, self.network(v)) for v in moved) / 4
        return scores.flatten(1)

    def _with_mirror(self, x: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        return (scores + self.network(x.flip(-1))) / 2 if self.flip else scores


def pixel_classifier(texts: Mapping[str, str], arrays: Mapping[str, Any]) -> nn.Module:
    """From a model file's metadata and tensors."""
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    # New layers draw weights, which must not move the caller's random numbers on.
    with torch.random.fork_rng(devices=[]):
        network = build_network(json.loads(texts["architecture"]), tensors)
    views = json.loads(texts.get("views", "{}"))
    return PixelClassifier(network, json.loads(texts["normalization"]), views).eval()


def load_network(file: Path | str) -> nn.Module:
    """The layers alone, as `build_network` gives them. They take what `normalize` gives."""
    from safetensors.torch import load_file

    return build_network(metadata(file, "architecture"), load_file(file))


def normalize(file: Path | str, pixels: torch.Tensor) -> torch.Tensor:
    """`pixels` is N x C x H x W, from 0 to 255."""
    normalization = metadata(file, "normalization")
    mean, deviation = (torch.tensor(normalization[key]) for key in ("mean", "deviation"))
    return (pixels / 255 - mean.view(-1, 1, 1)) / deviation.view(-1, 1, 1)
