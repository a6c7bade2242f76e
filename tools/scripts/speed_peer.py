#!/usr/bin/env python3
"""Runs a convnet model in PyTorch or ONNX Runtime for compare_speed.py.

It stays alive, because importing PyTorch takes seconds. Each line of standard input is a JSON
request, which names a method of `Peer` and its arguments, and gets a line in answer.
"""

import json
import operator
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Step = Callable[[], object]


def steps_per_second(step: Step, seconds: float) -> float:
    start, steps = time.perf_counter(), 0
    while True:
        step()
        steps += 1
        if (elapsed := time.perf_counter() - start) >= seconds:
            return steps / elapsed


def tuned(network: Any, infer: bool) -> Any:
    """Straight-line code with no idle modules, in place where it can be, and for inference with
    batch norm folded into the weights."""
    import torch
    from torch import nn
    from torch.fx.experimental.optimization import fuse

    traced = fuse(network.eval()) if infer else torch.fx.symbolic_trace(network.train())
    for node in list(traced.graph.nodes):
        if node.op != "call_module":
            continue
        module = traced.get_submodule(node.target)
        if isinstance(module, nn.Identity) or (
            isinstance(module, nn.Dropout) and (infer or module.p == 0)
        ):
            node.replace_all_uses_with(node.args[0])
            traced.graph.erase_node(node)
        elif isinstance(module, nn.ReLU | nn.LeakyReLU):
            module.inplace = True
    for node in traced.graph.nodes:
        if node.target is operator.add:
            node.op, node.target = "call_method", "add_"
    traced.recompile()
    return traced


def with_linear_layers(network: Any, shape: list[int]) -> Any | None:
    """With each convolution that covers its whole input as nn.Linear, as people write those.
    None if there is none."""
    import torch
    from torch import nn
    from torch.fx.passes.shape_prop import ShapeProp

    ShapeProp(network).propagate(torch.rand([2, *shape[1:]]))
    found = False
    for node in network.graph.nodes:
        conv = network.get_submodule(node.target) if node.op == "call_module" else None
        if not isinstance(conv, nn.Conv2d) or conv.groups > 1 or conv.padding != (0, 0):
            continue
        if tuple(node.args[0].meta["tensor_meta"].shape[2:]) != conv.kernel_size:
            continue
        linear = nn.Linear(conv.weight[0].numel(), conv.out_channels)
        linear.weight, linear.bias = nn.Parameter(conv.weight.detach().flatten(1)), conv.bias
        as_map = nn.Unflatten(1, (conv.out_channels, 1, 1))
        network.add_submodule(node.target, nn.Sequential(nn.Flatten(), linear, as_map))
        found = True
    return network if found else None


def pytorch_step(network: Any, shape: list[int], infer: bool, bf16: bool, layout: str) -> Step:
    import torch

    memory_format = getattr(torch, layout)
    network = network.to(memory_format=memory_format)
    images = torch.rand(shape).contiguous(memory_format=memory_format)
    labels = torch.zeros(shape[0], dtype=torch.int64)
    optimizer = torch.optim.SGD(network.parameters(), 1e-6, fused=True)
    scores = torch.autocast("cpu", torch.bfloat16)(network) if bf16 else network

    def train() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores(images).flatten(1).float(), labels).backward()
        optimizer.step()

    def forward() -> None:
        with torch.inference_mode():
            scores(images)

    return forward if infer else train


class Peer:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.steps: dict[str, Step] = {}

    def version(self, module: str) -> str:
        return str(__import__(module).__version__)

    def load_pytorch(self, name: str, model: str, layouts: list[str], **work: Any) -> str:
        """Keeps the fastest form of the network in the fastest of the layouts, and returns that."""
        import torch
        from pytorch_model import load_network

        torch.set_num_threads(self.threads)
        torch.set_flush_denormal(True)

        def fresh() -> Any:
            return tuned(load_network(Path(model)), work["infer"])

        steps = [
            (pytorch_step(network, layout=layout, **work), layout)
            for layout in layouts
            for network in (fresh(), with_linear_layers(fresh(), work["shape"]))
            if network is not None
        ]
        # In turns, so that a slow moment of the machine cannot make the choice.
        rounds = [[steps_per_second(step, 0.2) for step, _ in steps] for _ in range(3)]
        speeds = [max(turns) for turns in zip(*rounds, strict=True)]
        self.steps[name], layout = steps[speeds.index(max(speeds))]
        return layout

    def load_onnx(self, name: str, model: str, shape: list[int]) -> None:
        import numpy as np
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads
        # It plans better for sizes that it knows.
        (pixels,) = onnxruntime.InferenceSession(model, options).get_inputs()
        for dimension, size in zip(pixels.shape, shape, strict=True):
            if isinstance(dimension, str):
                options.add_free_dimension_override_by_name(dimension, size)
        session = onnxruntime.InferenceSession(model, options)
        feed = {pixels.name: 255 * np.random.default_rng(0).random(shape, np.float32)}
        self.steps[name] = lambda: session.run(None, feed)
        self.steps[name]()

    def measure(self, name: str, seconds: float) -> float:
        return steps_per_second(self.steps[name], seconds)

    def unload(self, name: str) -> None:
        del self.steps[name]


def wait_until_idle() -> None:
    """Threads spin for a while after their work, which would slow whoever's turn is next."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.02)
        if time.process_time() - before < 0.002:
            return


def main() -> None:
    peer = Peer(int(sys.argv[1]))
    for line in sys.stdin:
        method, arguments = json.loads(line)
        answer = getattr(peer, method)(**arguments)
        wait_until_idle()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
