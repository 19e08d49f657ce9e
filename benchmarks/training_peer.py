"""The part of training.py that needs PyTorch or scikit-learn, in a process of its own.

digits FOLDER         writes scikit-learn's digits there, split for training and testing
MODEL BATCH STEPS     trains with Adam on a random batch, and prints the seconds of a step after the first
"""

import sys
import time
from pathlib import Path


def write_digits(folder: Path) -> None:
    import numpy as np
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    digits = load_digits()
    parts = train_test_split(digits.images / 16, digits.target, test_size=0.25, random_state=0)
    for name, array in zip(("x", "test_x", "y", "test_y"), parts, strict=True):
        np.save(folder / f"{name}.npy", array)


def step_seconds(name: str, batch: int, steps: int) -> float:
    import torch

    if name == "resnet-18":
        from torchvision.models import resnet18

        model, shape = resnet18(), (3, 224, 224)
    else:
        sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))
        from oracles.networks import small_cnn

        model, shape = small_cnn(28), (1, 28, 28)
    optimizer = torch.optim.Adam(model.parameters())
    x, y = torch.randn(batch, *shape), torch.randint(10, (batch,))
    ends = []
    for _ in range(steps):
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(model(x), y))
        optimizer.step()
        ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / (steps - 1)


if __name__ == "__main__":
    if sys.argv[1] == "digits":
        write_digits(Path(sys.argv[2]))
    else:
        print(step_seconds(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
