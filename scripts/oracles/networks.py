"""Two small CNNs in PyTorch, and what a few steps of training make of them."""

import copy
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

BATCH = 6
STEPS = 3
SIDE = 8

RESIDUAL_LAYERS = """\
version = 1
input = [1, 8, 8]
layers = [
  { type = "conv", name = "stem", filters = 6, size = 3, padding = 1, bias = false },
  { type = "batch_norm", name = "norm" }, { type = "relu" },
  { type = "max_pool", size = 3, stride = 1, padding = 1 },
  { name = "same", layers = [
  {type = "conv", name = "conv", filters = 6, size = 3, padding = 2, dilation = 2, groups = 2, bias = false},
    { type = "batch_norm", name = "norm" },
    { type = "add", from = ["norm", "input"] }, { type = "relu" },
  ] },
  { name = "down", layers = [
    { type = "conv", name = "conv", filters = 8, size = 3, stride = 2, padding = 1, bias = false },
    { type = "batch_norm", name = "norm" },
    { type = "conv", name = "skip", from = "input", filters = 8, size = 1, stride = 2 },
    { type = "add", from = ["norm", "skip"] }, { type = "relu" },
  ] },
  { name = "fork", layers = [
    { type = "conv", name = "conv", filters = 3, size = [1, 3], padding = [0, 1] },
    { type = "average_pool", name = "mean", from = "input", size = 3, stride = 1, padding = 1 },
    { type = "concat", from = ["conv", "mean"] },
  ] },
  { type = "average_pool", to = 2 },
  { type = "dense", name = "head", outputs = 10 },
]
"""


def small_cnn(side: int) -> nn.Module:
    """The catalogue's small-cnn."""
    layers: dict[str, nn.Module] = {
        "conv1": nn.Conv2d(1, 16, 3, padding=1),
        "relu1": nn.ReLU(),
        "pool1": nn.MaxPool2d(2),
        "conv2": nn.Conv2d(16, 32, 3, padding=1),
        "relu2": nn.ReLU(),
        "pool2": nn.MaxPool2d(2),
        "flat": nn.Flatten(),
        "fc1": nn.Linear(32 * (side // 4) ** 2, 64),
        "relu3": nn.ReLU(),
        "fc2": nn.Linear(64, 10),
    }
    return nn.Sequential(OrderedDict(layers))


class Residual(nn.Module):  # type: ignore[misc]
    """RESIDUAL_LAYERS."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, 6, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(6)
        spread = nn.Conv2d(6, 6, 3, padding=2, dilation=2, groups=2, bias=False)
        self.same = nn.ModuleDict({"conv": spread, "norm": nn.BatchNorm2d(6)})
        halving = nn.Conv2d(6, 8, 3, 2, 1, bias=False)
        self.down = nn.ModuleDict({"conv": halving, "norm": nn.BatchNorm2d(8), "skip": nn.Conv2d(6, 8, 1, 2)})
        self.fork = nn.ModuleDict({"conv": nn.Conv2d(8, 3, (1, 3), padding=(0, 1))})
        self.head = nn.Linear(44, 10)
        for norm in (self.norm, self.same["norm"], self.down["norm"]):
            for values in norm.parameters():
                values.data += torch.randn_like(values) / 4

    def forward(self, x: torch.Tensor) -> Any:
        x = functional.max_pool2d(self.norm(self.stem(x)).relu(), 3, 1, 1)
        x = (self.same["norm"](self.same["conv"](x)) + x).relu()
        x = (self.down["norm"](self.down["conv"](x)) + self.down["skip"](x)).relu()
        x = torch.cat([self.fork["conv"](x), functional.avg_pool2d(x, 3, 1, 1)], 1)
        return self.head(functional.adaptive_avg_pool2d(x, 2).flatten(1))


def train(model: nn.Module, rule: str, x: torch.Tensor, y: torch.Tensor, passes: int) -> list[float]:
    """The last step runs past the data's end, and on from its start."""
    optimizer: torch.optim.Optimizer = torch.optim.Adam(model.parameters(), 0.01)
    if rule != "adam":
        optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9 if rule == "momentum" else 0)
    losses = []
    for step in range(STEPS):
        optimizer.zero_grad()
        batch = torch.arange(step * BATCH, (step + 1) * BATCH) % len(x)
        parts = [functional.cross_entropy(model(x[rows]), y[rows]) for rows in batch.chunk(passes)]
        loss = torch.stack(parts).mean()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return losses


def train_all(folder: Path) -> dict[str, Any]:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    x, y = torch.randn(16, 1, SIDE, SIDE), torch.randint(10, (16,))
    np.save(folder / "x.npy", x.numpy())
    np.save(folder / "y.npy", y.numpy())
    # The same values, as NumPy writes them in other ways.
    pixels = np.arange(2 * 3 * 4 * 5).reshape(2, 3, 4, 5)
    np.save(folder / "counting_fortran.npy", np.asfortranarray(pixels).astype(">f8"))
    np.save(folder / "counting_nhwc.npy", np.ascontiguousarray(pixels.transpose(0, 2, 3, 1), "u1"))
    np.save(folder / "counting_fortran_nhwc.npy", np.asfortranarray(pixels.transpose(0, 2, 3, 1), "f2"))
    np.save(folder / "counting_flat.npy", pixels.reshape(2, -1).astype(">i2"))
    (folder / "residual.toml").write_text(RESIDUAL_LAYERS)
    answers: dict[str, Any] = {}
    for name, start in {"small-cnn": small_cnn(SIDE), "residual": Residual()}.items():
        save_file(start.state_dict(), folder / f"{name}.start.safetensors")
        model = copy.deepcopy(start)
        torch.autograd.backward(functional.cross_entropy(model(x[:BATCH]), y[:BATCH]))
        gradients = {key: value.grad for key, value in model.named_parameters() if value.grad is not None}
        save_file(gradients, folder / f"{name}.gradients.safetensors")
        for rule, passes in {"sgd": 1, "momentum": 2, "adam": 1}.items():
            model = copy.deepcopy(start)
            answers[f"{name} {rule}"] = train(model, rule, x, y, passes)
            if name == "residual":
                save_file(model.state_dict(), folder / f"{name}.{rule}.safetensors")
    answers["residual adam logits"] = model.eval()(x).flatten().tolist()
    answers["residual adam correct"] = int((model(x).argmax(1) == y).sum())
    return answers
