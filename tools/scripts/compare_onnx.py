#!/usr/bin/env python3
"""Exports a model for each activation, layer and option, has onnx check it, and compares ONNX
Runtime's scores with convnet-predict's. Needs onnx and onnxruntime."""

import csv
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import odd_shapes
import onnx
import onnxruntime

TOLERANCE = 1e-4
STACKS = {name: f"net.activation={name}" for name in odd_shapes.ACTIVATIONS} | {
    "batch_norm": "net.batch_norm=true conv4.batch_norm=true conv2.bias=false",
    "no_bias": "conv1.bias=false conv4.bias=false",
    "dropout": "net.dropout=0.3",
    "even_same": "conv1.size=4 conv1.stride=2 conv1.padding=same",
    "last_activation": "conv4.activation=sigmoid",
    "standard": "data.normalize=standard",
    "symmetric": "data.normalize=symmetric",
}
GRAPHS = odd_shapes.GRAPH_CORNERS | {
    "batch_norm": "net.batch_norm=true net.dropout=0.2 head.batch_norm=true",
    "pool_epilogue": "pool1.batch_norm=true pool1.activation=gelu",
}
CASES = odd_shapes.with_graphs(STACKS, GRAPHS)


def compare(commands: Path, run: Path, case: odd_shapes.Case) -> float:
    """The largest difference between two scores."""
    classes = odd_shapes.train(commands, run, *case)["data"]["class_names"]
    exported = run / "model.onnx"
    odd_shapes.output_of(commands / "convnet-export", run, "--onnx", exported)
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    about = session.get_modelmeta()
    assert json.loads(about.custom_metadata_map["classes"]) == classes
    # The fingerprints of the training pictures must not travel with it.
    assert set(about.custom_metadata_map) == {"classes", "preparation", "views", "training_size"}
    assert "from 0 to 255" in about.description

    pixels = odd_shapes.pictures().transpose(0, 3, 1, 2).astype(np.float32)
    (theirs,) = session.run(["scores"], {"pixels": pixels})
    (maps,) = session.run(["scores"], {"pixels": np.tile(pixels[:2], (1, 1, 2, 3))})
    assert maps.shape[:2] == (2, len(classes)) and min(maps.shape[2:]) > 1

    data = run.parent / "odd.npz"
    table = odd_shapes.output_of(commands / "convnet-predict", run, data, "--scores", "--raw")
    rows = csv.DictReader(table.splitlines())
    ours = np.array([[float(row[f"score_{name}"]) for name in classes] for row in rows])
    return float(np.abs(ours - theirs.reshape(ours.shape)).max())


def main() -> None:
    commands = odd_shapes.argument_parser(__doc__).parse_args().bin
    with tempfile.TemporaryDirectory() as folder:
        errors = {name: compare(commands, Path(folder, name), case) for name, case in CASES.items()}
    for name, error in errors.items():
        print(f"{name:28} {error:.1e}  {'ok' if error <= TOLERANCE else 'DIFFERS'}")
    sys.exit(not all(error <= TOLERANCE for error in errors.values()))


if __name__ == "__main__":
    main()
