#!/usr/bin/env python3
"""Takes ten steps with convnet-train, and in double precision with PyTorch from the same weights
and batches, for each layer, activation, loss, optimizer and schedule. Needs torch and
safetensors."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import odd_shapes
import torch
from pytorch_model import load_network, normalize
from safetensors.torch import load_file
from torch import nn, optim
from torch.optim import lr_scheduler, swa_utils

# Of the largest change that training made to the tensor.
TOLERANCE = 1e-3
RECORD = odd_shapes.CHECKOUT / "tests/train/pytorch_steps.txt"

# A bias before batch norm has no gradient but rounding noise, which Adam would scale up to steps.
BATCH_NORM = "net.batch_norm=true conv1.bias=false conv2.bias=false conv3.bias=false"
ADAM = "train.learning_rate=0.002 train.optimizer=adam"
ADAMW = "train.learning_rate=0.002 train.optimizer=adamw"
MUON = "train.learning_rate=0.02 train.optimizer=muon"
WEIGHTED = "train.class_weights=balanced train.batch_size=9"
STACKS = {name: f"net.activation={name}" for name in odd_shapes.ACTIVATIONS} | {
    "direct": "net.algorithm=direct",
    "winograd": "net.algorithm=winograd conv2.dilation=1",
    "standard": "data.normalize=standard",
    "smoothing": "train.label_smoothing=0.1",
    "mse": "train.loss=mse",
    "mse_sigmoid": "train.loss=mse conv4.activation=sigmoid data.normalize=symmetric",
    "momentum": "train.momentum=0.9",
    "nesterov": "train.momentum=0.8 train.nesterov=true train.l2=0.05",
    "sgd_decay": "train.weight_decay=0.3",
    "clip": "train.clip=0.5 train.momentum=0.5 train.l2=0.01",
    "adam": ADAM,
    "adam_l2": f"{ADAM} train.l2=0.01 train.beta1=0.8 train.beta2=0.95 train.epsilon=1e-4",
    "adamw": f"{ADAMW} train.weight_decay=0.5",
    "muon": MUON,
    "muon_tall": f"{MUON} conv1.filters=21 train.nesterov=false train.weight_decay=0.1",
    "linear_schedule": "train.schedule=linear",
    "cosine": "train.schedule=cosine",
    "step": "train.schedule=step train.step_epochs=2 train.epochs=5 train.batch_size=20",
    "exponential": "train.schedule=exponential train.gamma=0.3",
    "warmup": "train.warmup=0.3",
    "warmup_cosine": f"{MUON} train.warmup=0.2 train.schedule=cosine",
    "ema": "train.ema=0.7",
    "batch_norm": "net.batch_norm=true net.activation=silu",
    "batch_norm_last": f"{BATCH_NORM} conv4.batch_norm=true conv4.bias=false",
    "batch_norm_adamw_ema": f"{BATCH_NORM} {ADAMW} train.ema=0.8 train.clip=1",
    "last_batch_of_one": "train.batch_size=9 net.batch_norm=true",
    "class_weights": WEIGHTED,
    "class_weights_smoothing": f"{WEIGHTED} train.label_smoothing=0.3",
    "class_weights_mse": f"{WEIGHTED} train.loss=mse",
    "freeze_first": f"{BATCH_NORM} {ADAMW} train.freeze=conv1 train.ema=0.8 train.clip=0.3",
    "freeze_middle": f"{BATCH_NORM} {MUON} train.freeze=conv2 train.weight_decay=0.1",
    "freeze_last": "net.batch_norm=true train.freeze=conv4 train.momentum=0.9 train.l2=0.05",
}
GRAPHS = odd_shapes.GRAPH_CORNERS | {
    "direct": "net.algorithm=direct",
    # Its rounding can change which of two close values is the maximum.
    "winograd": "net.algorithm=winograd pool1.type=average",
    "batch_norm": "net.batch_norm=true net.activation=silu",
    "adamw_clip": f"{ADAMW} train.clip=0.5",
    "muon": MUON,
    "freeze_hidden": "net.batch_norm=true train.freeze=hidden",
}
CASES = odd_shapes.with_graphs(STACKS, GRAPHS)


def train_settings(run: Path) -> dict[str, Any]:
    """The [train] section of a run's config.cfg."""
    section = (run / "config.cfg").read_text().split("[train]\n")[1].split("\n\n")[0]
    pairs = (line.split(" = ") for line in section.splitlines())
    return {key: float(value) if value[0].isdigit() else value for key, value in pairs}


def orthogonalized(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


def muon_step(kernels: dict[torch.Tensor, torch.Tensor], rate: float, keys: dict[str, Any]) -> None:
    """torch.optim.Muon takes only matrices, and works in bfloat16."""
    for kernel, buffer in kernels.items():
        buffer.mul_(keys["momentum"]).add_(kernel.grad)
        update = kernel.grad + keys["momentum"] * buffer if keys["nesterov"] == "true" else buffer
        gain = max(1, len(kernel) / kernel[0].numel()) ** 0.5
        kernel.data -= rate * gain * orthogonalized(update.flatten(1)).view_as(kernel)


def make_optimizer(parameters: list[torch.Tensor], keys: dict[str, Any]) -> optim.Optimizer:
    rate = keys["adam_learning_rate" if keys["optimizer"] == "muon" else "learning_rate"]
    if keys["optimizer"] == "sgd":
        nesterov = keys["nesterov"] == "true"
        return optim.SGD(parameters, rate, keys["momentum"], 0, keys["l2"], nesterov)
    moments = (keys["beta1"], keys["beta2"]), keys["epsilon"]
    if keys["optimizer"] == "adam":
        return optim.Adam(parameters, rate, *moments, keys["l2"])
    return optim.AdamW(parameters, rate, *moments, keys["weight_decay"])


def rate_factors(keys: dict[str, Any], steps_per_epoch: int) -> list[float]:
    """For each step, from PyTorch's own schedulers."""
    steps = steps_per_epoch * int(keys["epochs"])
    rise = round(keys["warmup"] * steps)
    dummy = optim.SGD([torch.zeros(1)], 1)
    if keys["schedule"] == "linear":
        scheduler = lr_scheduler.LinearLR(dummy, 1, 0, steps - rise)
    elif keys["schedule"] == "cosine":
        scheduler = lr_scheduler.CosineAnnealingLR(dummy, steps - rise)
    else:
        epochs = {"step": keys["step_epochs"], "exponential": 1, "constant": steps}
        period = int(epochs[keys["schedule"]]) * steps_per_epoch
        scheduler = lr_scheduler.StepLR(dummy, period, keys["gamma"])
    factors = [(step + 1) / rise for step in range(rise)]
    while len(factors) < steps:
        factors.append(scheduler.get_last_lr()[0])
        dummy.step()
        scheduler.step()
    return factors


def class_weights(labels: torch.Tensor, keys: dict[str, Any]) -> torch.Tensor:
    counts = labels.bincount().double()
    return counts.mean() / counts if keys["class_weights"] == "balanced" else counts**0


def loss_of(
    scores: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor, keys: dict[str, Any]
) -> torch.Tensor:
    if keys["loss"] == "mse":
        targets = nn.functional.one_hot(labels, odd_shapes.CLASSES).double()
        each = weights[labels, None].expand_as(scores)
        return nn.functional.mse_loss(scores, targets, weight=each)
    return nn.functional.cross_entropy(
        scores, labels, weights, label_smoothing=keys["label_smoothing"]
    )


def freeze(network: nn.Module, layer: str) -> None:
    """`layer` is none, hidden, or one convolution of a plain stack."""
    modules = dict(network.named_children())
    convolutions = [name for name, it in modules.items() if isinstance(it, nn.Conv2d)]
    for name in convolutions[:-1] if layer == "hidden" else {layer} & set(convolutions):
        for own in {name, name.replace("conv", "bn")} & set(modules):
            modules[own].requires_grad_(False).eval()


def replay(initial: Path, keys: dict[str, Any]) -> tuple[dict[str, torch.Tensor], float]:
    """The final weights, and the mean loss of the last epoch."""
    network = load_network(initial).double().train()
    freeze(network, keys["freeze"])
    trained = [it for it in network.parameters() if it.requires_grad]
    images = normalize(initial, torch.tensor(odd_shapes.pictures()).permute(0, 3, 1, 2).double())
    size = int(keys["batch_size"])
    labels = torch.tensor(odd_shapes.labels())
    weights = class_weights(labels, keys)
    batches = list(zip(images.split(size), labels.split(size), strict=True))

    hidden = [it.weight for it in network.children() if isinstance(it, nn.Conv2d)][:-1]
    whole = [it for it in hidden if it.requires_grad and keys["optimizer"] == "muon"]
    kernels = {kernel: torch.zeros_like(kernel) for kernel in whole}
    optimizer = make_optimizer([it for it in trained if it not in kernels], keys)
    peak = optimizer.param_groups[0]["lr"]
    decayed_here = trained if keys["optimizer"] == "sgd" else whole
    average = swa_utils.AveragedModel(
        network, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(keys["ema"]), use_buffers=True
    )
    losses = []
    for step, factor in enumerate(rate_factors(keys, len(batches))):
        inputs, targets = batches[step % len(batches)]
        network.zero_grad()
        loss = loss_of(network(inputs).flatten(1), targets, weights, keys)
        loss.backward()
        losses.append(loss.item() * weights[targets].sum().item())
        if keys["clip"]:
            nn.utils.clip_grad_norm_(network.parameters(), keys["clip"])
        for parameter in decayed_here:
            parameter.data *= 1 - keys["learning_rate"] * factor * keys["weight_decay"]
        optimizer.param_groups[0]["lr"] = peak * factor
        optimizer.step()
        muon_step(kernels, keys["learning_rate"] * factor, keys)
        average.update_parameters(network)
    return average.module.state_dict(), sum(losses[-len(batches) :]) / len(labels)


def compare(commands: Path, folder: Path, name: str) -> tuple[float, str]:
    """The worst relative error, and the case's section of the recorded values."""
    config, settings = CASES[name]
    odd_shapes.train(commands, folder / f"{name}-0", config, [*settings, "train.epochs=0"])
    result = odd_shapes.train(commands, folder / name, config, settings)
    initial = folder / f"{name}-0/model.safetensors"
    theirs, loss = replay(initial, train_settings(folder / name))

    ours, start = load_file(folder / name / "model.safetensors"), load_file(initial)
    errors = [abs(result["epochs"][-1]["train_loss"] / loss - 1)]
    changes = []
    for key in sorted(ours):
        change = theirs[key] - start[key]
        # The floor is for tensors that ought not to move.
        errors.append(float((ours[key] - theirs[key]).abs().max() / change.abs().max().clamp(1e-3)))
        changes.append(change.flatten())
    moved = torch.cat(changes)
    probe = torch.tensor(odd_shapes.scrambled(len(moved))) / 127.5 - 1
    section = (
        f"[{name}]\nconfig = {config}\nset = {', '.join(settings)}\nloss = {loss:.8f}\n"
        f"distance = {float(moved.norm()):.8f}\nprojection = {float(moved @ probe.double()):.8f}\n"
    )
    # Python's max would pass over a NaN.
    return float(torch.tensor(errors).max()), section


def main() -> None:
    parser = odd_shapes.argument_parser(__doc__)
    parser.add_argument("--record", action="store_true", help=f"rewrite {RECORD.name}")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        results = {name: compare(arguments.bin, Path(folder), name) for name in CASES}
    for name, (error, _) in results.items():
        print(f"{name:28} {error:.1e}  {'ok' if error <= TOLERANCE else 'DIFFERS'}")
    if arguments.record:
        header = (
            f"# From PyTorch {torch.__version__}, by tools/scripts/compare_pytorch.py --record: the"
            " last epoch's loss,\n# how far the weights moved, and that move along a fixed"
            " direction.\n"
        )
        RECORD.write_text("\n".join([header, *(section for _, section in results.values())]))
    sys.exit(not all(error <= TOLERANCE for error, _ in results.values()))


if __name__ == "__main__":
    main()
