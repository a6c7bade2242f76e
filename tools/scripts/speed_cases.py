"""The networks that compare_speed.py measures."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

EXPERIMENTS = Path(__file__).resolve().parents[2] / "experiments"
CLASSES = 10


@dataclass(frozen=True)
class Case:
    name: str
    # The layers of a config, with no recipe.
    network: str
    batch: int
    shape: tuple[int, int, int]
    infer: bool = False


def section(kind: str, **keys: object) -> str:
    return f"[{kind}]\n" + "".join(f"{key} = {value}\n".lower() for key, value in keys.items())


def shipped(name: str) -> str:
    sections = re.split(r"^(?=\[)", (EXPERIMENTS / f"{name}.cfg").read_text(), flags=re.MULTILINE)
    return "".join(text for text in sections if re.match(r"\[(net|conv|pool|residual)\]", text))


AVERAGED_SCORES = section("conv", filters="classes", size=1) + section(
    "pool", type="average", size="full"
)
DENSE_SCORES = section("conv", filters="classes", size="full")


def plain(*stages: tuple[int, int]) -> str:
    """3x3 layers with batch norm. A stage is its filters and its depth, and halves the map."""
    text = section("net", batch_norm=True)
    for number, (filters, depth) in enumerate(stages):
        keys = {"stride": 2 if number else 1, "repeat": depth, "padding": "same", "bias": False}
        text += section("conv", filters=filters, size=3, **keys)
    return text + AVERAGED_SCORES


def cifar_cases() -> list[Case]:
    networks = {
        "plain20": plain((16, 7), (32, 6), (64, 6)),
        "plain8": plain((64, 2), (128, 2), (256, 2), (256, 2)),
    } | {name: shipped(name) for name in ("resnet20", "resnet18", "separable")}
    return [Case(name, network, 128, (3, 32, 32)) for name, network in networks.items()]


def forward_cases() -> list[Case]:
    return [
        replace(case, name=f"{case.name}, batch {batch}", batch=batch, infer=True)
        for batch in (1, 128)
        for case in cifar_cases()
    ]


def small_cases() -> list[Case]:
    def stack(*layers: tuple[int, int, int]) -> str:
        hidden = (section("conv", filters=f, size=k, stride=s) for f, k, s in layers)
        return "".join(hidden) + DENSE_SCORES

    def case(name: str, network: str, batch: int, infer: bool = False) -> Case:
        work = "forward" if infer else "train"
        return Case(f"{name}, {work}, batch {batch}", network, batch, (1, 28, 28), infer)

    reference = shipped("fcn")
    return [
        case("reference net", reference, 64),
        case("reference net", reference, 1),
        case("reference net", reference, 256, infer=True),
        case("reference net", reference, 1, infer=True),
        case("784-500-10", stack((500, 28, 1)), 100),
        case("lean net", stack((16, 6, 2), (32, 4, 2), (64, 3, 1)), 128),
        case("wide net", stack(*((filters, 5, 1) for filters in range(32, 161, 32))), 64),
    ]


class RandomGraph:
    """A colour network of the kind people write: stages that halve the map and widen it."""

    BLOCKS = ("plain", "plain", "residual", "residual", "bottleneck", "grouped", "separable")
    BATCHES = (16, 24, 32, 48, 64, 96, 128)
    # Larger pictures come in smaller batches, so that a step takes about a second at most.
    MOST_PIXELS = 128 * 48 * 48

    def __init__(self, draw: random.Random) -> None:
        self.draw = draw
        self.batch_norm = draw.random() < 0.65
        self.activation = draw.choice(["relu"] * 4 + ["leaky_relu", "silu", "gelu"])
        self.text = section("net", activation=self.activation, batch_norm=self.batch_norm)
        self.layers = 0
        self.channels = 3

    def conv(self, filters: int, size: int, **keys: object) -> str:
        """Adds a layer, and returns its name."""
        self.layers += 1
        self.channels = filters
        name = f"layer{self.layers}"
        usual = {"name": name, "padding": "same", "bias": not self.batch_norm}
        self.text += section("conv", filters=filters, size=size, **usual, **keys)
        return name

    def block(self, kind: str, filters: int, stride: int) -> None:
        if kind == "plain":
            self.conv(filters, self.draw.choice([3, 3, 3, 5]), stride=stride)
        elif kind == "residual":
            self.text += section("residual", filters=filters, stride=stride)
            self.channels = filters
        elif kind == "separable":
            self.conv(self.channels, self.draw.choice([3, 3, 5]), stride=stride, groups="depthwise")
            self.conv(filters, 1)
        elif kind == "grouped":
            groups = self.draw.choice([2, 3, 4])
            filters += -filters % groups
            self.conv(filters, 1)
            self.conv(filters, 3, stride=stride, groups=groups)
        else:
            entry = self.conv(filters, 1, stride=stride)
            self.conv(filters // 2, 1)
            self.conv(filters // 2, 3)
            self.conv(filters, 1, add=entry)

    def case(self, number: int) -> Case:
        draw = self.draw
        side = first_side = draw.randint(28, 96)
        batch = draw.choice([n for n in self.BATCHES if n * side * side <= self.MOST_PIXELS])
        filters = draw.randint(12, 40)
        stride = draw.choice([1, 2]) if side > 48 else 1
        self.conv(filters, draw.choice([3, 3, 5, 7] if stride == 2 else [3, 3, 5]), stride=stride)
        side = -(-side // stride)
        stages: list[str] = []
        while side > 8:
            halving = draw.choice(["stride", "stride", "max", "average"]) if stages else None
            if halving == "stride":
                side = -(-side // 2)
            elif halving:
                self.text += section("pool", type=halving, size=2)
                side //= 2
            if halving:
                filters = min(round(filters * draw.uniform(1.4, 2.1)), 250)
            kind, depth = draw.choice(self.BLOCKS), draw.randint(1, 2)
            for index in range(depth):
                self.block(kind, filters, 2 if halving == "stride" and index == 0 else 1)
            stages += [halving] if halving in ("max", "average") else []
            stages.append(f"{kind} {self.channels}" + f" x{depth}" * (depth > 1))
        text = self.text + draw.choice([AVERAGED_SCORES, AVERAGED_SCORES, DENSE_SCORES])
        traits = f"{first_side} px, batch {batch}, {self.activation}{', BN' * self.batch_norm}"
        name = f"{number}. {traits}: {', '.join(stages)}"
        return Case(name, text, batch, (3, first_side, first_side))


def random_cases(seed: int, count: int) -> list[Case]:
    draw = random.Random(seed)
    return [RandomGraph(draw).case(number) for number in range(1, count + 1)]
