#!/usr/bin/env python3
"""Exports networks with both of PyTorch's ONNX exporters, and records what PyTorch says of each.

By default it writes the tests' small cases, and torchvision's counts for the catalogue. With --zoo it exports
torchvision's own networks, and with --check it compares spillcast's counts with PyTorch's.
Needs torch, torchvision, onnx and onnxscript.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

CASES = Path(__file__).resolve().parent.parent / "tests/sim/network/cases"
ZOO = (
    "resnet18 mobilenet_v3_small squeezenet1_1 convnext_tiny ssd300_vgg16 googlenet shufflenet_v2_x0_5 "
    "mobilenet_v2 efficientnet_b0 vgg16 resnet50 lraspp_mobilenet_v3_large densenet121"
)
CATALOGUE = {
    "resnet-18": "resnet18",
    "resnet-50": "resnet50",
    "vgg-16": "vgg16",
    "ssd300-vgg16": "ssd300_vgg16",
}


class Residual(nn.Module):  # type: ignore[misc]
    """Two branches, and the shape arithmetic that people write by hand."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(4)
        self.branch = nn.Conv2d(4, 4, 3, padding=2, dilation=2, groups=2)
        self.fc = nn.Linear(8, 5)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.max_pool2d(self.norm(self.conv(x)).relu(), 3, 2, ceil_mode=True)
        x = functional.adaptive_avg_pool2d(torch.cat([x + self.branch(x), x], 1), 1)
        return self.fc(x.view(x.size(0), -1))


class UNet(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([nn.Conv2d(a, b, 3, padding=1) for a, b in ((3, 2), (2, 4), (4, 4))])
        self.up = nn.ConvTranspose2d(4, 2, 2, 2)
        self.merge = nn.Conv2d(6, 2, 3, padding="same")
        self.out = nn.Conv2d(4, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        a = self.down[0](x).relu()
        b = functional.leaky_relu(self.down[1](functional.max_pool2d(a, 2)))
        c = self.up(self.down[2](functional.avg_pool2d(b, 2)))
        c = functional.pad(c, [0, b.size(3) - c.size(3), 0, b.size(2) - c.size(2)])
        d = functional.interpolate(self.merge(torch.cat([b, c], 1)), size=a.shape[2:], mode="bilinear")
        return self.out(torch.cat([a, d], 1)).sigmoid()


class Mixer(nn.Module):  # type: ignore[misc]
    """A channel shuffle, a gate, and dense layers at each pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 2, 2)
        self.gate = nn.Conv2d(4, 4, 1)
        self.norm = nn.LayerNorm(4)
        self.linear = nn.Linear(4, 6)
        self.scale = nn.Parameter(torch.rand(6))

    def forward(self, x: Tensor) -> Tensor:
        x = functional.silu(self.conv(x))
        n, c, h, w = x.shape
        a, b = x.view(n, 2, c // 2, h, w).transpose(1, 2).reshape(n, c, h, w).chunk(2, 1)
        x = a * functional.hardsigmoid(self.gate(b.mean((2, 3), keepdim=True)))
        return self.scale * functional.gelu(self.linear(self.norm(x.permute(0, 2, 3, 1))))


class Heads(nn.Module):  # type: ignore[misc]
    """A detector without its decoding of boxes."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.backbone, self.head = detector.backbone, detector.head

    def forward(self, x: Tensor) -> object:
        return self.head(list(self.backbone(x).values()))


def perceptron() -> nn.Module:
    return nn.Sequential(nn.Linear(12, 7), nn.ReLU(), nn.Dropout(), nn.Linear(7, 3, bias=False))


SMALL: dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]] = {
    "residual": (Residual, (3, 16, 16)),
    "unet": (UNet, (3, 18, 18)),
    "mixer": (Mixer, (3, 8, 8)),
    "perceptron": (perceptron, (12,)),
    "unfolded": (Residual, (3, 16, 16)),
}


def from_torchvision(name: str) -> tuple[nn.Module, tuple[int, ...]]:
    if name.startswith("ssd"):
        return Heads(torchvision.models.get_model(name, weights_backbone=None)), (3, 300, 300)
    options = {"googlenet": {"aux_logits": False, "init_weights": False}}.get(name, {})
    backbone = {"weights_backbone": None} if name.startswith("lraspp") else {}
    return torchvision.models.get_model(name, **options, **backbone), (3, 224, 224)


def count(model: nn.Module, shape: tuple[int, ...]) -> dict[str, int]:
    with FlopCounterMode(display=False) as counter:
        model.eval()(torch.zeros(1, *shape, device=next(model.parameters()).device))
    return {"parameters": sum(p.numel() for p in model.parameters()), "flops": counter.get_total_flops()}


def export(model: nn.Module, shape: tuple[int, ...], stem: Path) -> None:
    sample = (torch.zeros(2, *shape),)
    folds = stem.name != "unfolded"
    traced, captured = f"{stem}-torchscript.onnx", f"{stem}-dynamo.onnx"
    open_batch = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(model, sample, traced, dynamo=False, do_constant_folding=folds, **open_batch)
    torch.onnx.export(model, sample, captured, dynamic_shapes=({0: "batch"},), optimize=folds, verbose=False)
    # Each node records its Python stack, with this machine's paths.
    proto = onnx.load(captured, load_external_data=False)
    for node in proto.graph.node:
        del node.metadata_props[:]
    Path(captured).write_bytes(proto.SerializeToString())
    data = Path(captured + ".data")
    if data.exists() and data.stat().st_size == 0:
        data.unlink()


def catalogue_counts() -> dict[str, object]:
    counts: dict[str, object] = {}
    for name, theirs in CATALOGUE.items():
        with torch.device("meta"):
            model, shape = from_torchvision(theirs)
        state = model.state_dict().items()
        sizes = {key: value.numel() for key, value in state if not key.endswith("num_batches_tracked")}
        counts[name] = {**count(model, shape), "state_dict": sizes}
    return counts


def check(program: Path, folder: Path) -> bool:
    """Exporters fold batch norms, so only the arithmetic must be equal."""
    agree = True
    for name, theirs in json.loads((folder / "expected.json").read_text()).items():
        for file in sorted(folder.glob(f"{name}-*.onnx")):
            run = subprocess.run(
                [program, "model", file, "--json"], capture_output=True, text=True, check=False
            )
            ours = json.loads(run.stdout) if run.returncode == 0 else {}
            agree &= ours.get("flops_per_sample") == theirs["flops"]
            print(file.name, ours.get("flops_per_sample"), ours.get("parameters"), theirs, run.stderr.strip())
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zoo", type=Path, metavar="FOLDER", help="where torchvision's networks go (2 GB)")
    parser.add_argument("--check", type=Path, metavar="SPILLCAST", help="read the files that are there")
    options = parser.parse_args()
    folder = options.zoo or CASES
    if options.check:
        sys.exit(not check(options.check, folder))
    torch.set_num_threads(1)
    torch.manual_seed(0)
    expected = {}
    for name in ZOO.split() if options.zoo else SMALL:
        model, shape = from_torchvision(name) if options.zoo else (SMALL[name][0](), SMALL[name][1])
        expected[name] = count(model, shape)
        export(model, shape, folder / name)
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    if not options.zoo:
        (folder / "catalogue.json").write_text(json.dumps(catalogue_counts()) + "\n")


if __name__ == "__main__":
    main()
