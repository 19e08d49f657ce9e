"""Predicts a training step of your own torch.nn.Module, by way of ONNX. Needs torch, onnx and onnxscript."""

import tempfile
from pathlib import Path

import torch

import spillcast

module = torch.nn.Sequential(
    torch.nn.Conv2d(3, 64, 3, padding=1),
    torch.nn.BatchNorm2d(64),
    torch.nn.ReLU(),
    torch.nn.Conv2d(64, 128, 3, padding=1),
    torch.nn.BatchNorm2d(128),
    torch.nn.ReLU(),
    torch.nn.AdaptiveAvgPool2d(1),
    torch.nn.Flatten(),
    torch.nn.Linear(128, 10),
)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "mine.onnx"
    # Optimising would fold batch norm into the convolutions, and training needs it apart.
    torch.onnx.export(module.eval(), (torch.zeros(2, 3, 224, 224),), path, optimize=False, verbose=False)

    job = {"kind": "train", "optimizer": "momentum"}
    for row in spillcast.sweep(
        {"job": job}, {"batch": [16, 64, 256]}, model=path, gpu="rtx-3060", ram="32GiB"
    ):
        speed = f"{row['samples_per_s']:.0f} samples/s, limited by {row['bottleneck']}" if row["fits"] else ""
        print(f"batch {row['job.batch']}: {speed or row['verdict']}")
