"""Loads a convnet model file as a PyTorch network. It stands alone: copy it where you need it."""

import json
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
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
    with safe_open(file, "pt") as contents:
        return json.loads(contents.metadata()[key])


def load_network(file: Path | str) -> nn.Sequential:
    """In evaluation mode. It takes what `normalize` gives."""
    architecture = metadata(file, "architecture")
    modules: OrderedDict[str, nn.Module] = OrderedDict()
    channels = architecture["channels"]
    for number, layer in enumerate(architecture["layers"], 1):
        below, right = layer["extra_padding"]
        if below or right:
            modules[f"pad{number}"] = nn.ZeroPad2d((0, right, 0, below))
        window = [layer[key] for key in ("size", "stride", "padding", "dilation")]
        filters = layer["filters"]
        modules[f"conv{number}"] = nn.Conv2d(channels, filters, *window, bias=layer["bias"])
        if layer["batch_norm"]:
            modules[f"bn{number}"] = nn.BatchNorm2d(filters)
        modules[f"activation{number}"] = ACTIVATIONS[layer["activation"]]()
        modules[f"dropout{number}"] = nn.Dropout(layer["dropout"])
        channels = filters
    network = nn.Sequential(modules)
    network.load_state_dict(load_file(file))
    return network.eval()


def normalize(file: Path | str, pixels: torch.Tensor) -> torch.Tensor:
    """`pixels` is N x C x H x W, from 0 to 255."""
    normalization = metadata(file, "normalization")
    mean, deviation = (torch.tensor(normalization[key]) for key in ("mean", "deviation"))
    return (pixels / 255 - mean.view(-1, 1, 1)) / deviation.view(-1, 1, 1)
