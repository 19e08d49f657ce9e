#!/usr/bin/env python3
"""Measures training on the cpu device: past its budget, against its prediction, and beside PyTorch.

It needs a quiet machine for under three minutes, and a Python with torch, torchvision and scikit-learn.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import PROGRAM, Json, cost_of, output_of, spillcast

PEER = [sys.executable, Path(__file__).with_name("training_peer.py")]
TRAIN = ["--device=cpu", "--set=job.kind=train"]
MIB = 1 << 20


def resnet(folder: Path, held: int, rounds: int) -> None:
    profile = folder / "profile.toml"
    spillcast("calibrate", "--device=cpu", "--dir", folder, "-o", profile)
    job = [*TRAIN, "--model=resnet-18", f"--set=machine.profile={profile}"]
    budget = int(spillcast("predict", *job, f"--batch={held}")["peak_ram_bytes"])
    limited = [f"--budget={budget}B"]
    plans = {
        "unlimited": [],
        "offloaded": [*limited, "--set=plan.recompute=none"],
        "recompute = auto": [*limited, "--set=plan.recompute=auto"],
    }
    runs: dict[str, list[Json]] = {name: [] for name in plans}
    peer = []
    for _ in range(rounds):
        for name, flags in plans.items():
            runs[name].append(
                spillcast("run", *job, f"--batch={2 * held}", "--steps=3", "--dir", folder, *flags)
            )
        peer.append(float(output_of([*PEER, "resnet-18", 2 * held, 3]).stdout))
    if len({tuple(run["losses"]) for some in runs.values() for run in some}) != 1:
        sys.exit("The losses differ between the plans.")

    def seconds(name: str) -> float:
        return float(statistics.median(run["total_s"] for run in runs[name]))

    print(f"ResNet-18, 224 x 224, Adam, batch {2 * held}. A budget of {budget / MIB:.0f} MiB holds {held}.\n")
    print("| plan | arena, MiB | samples/s | of unlimited | calibrated error |\n|---|--:|--:|--:|--:|")
    for name, (run, *_) in runs.items():
        share, error = seconds("unlimited") / seconds(name), run["predicted"]["total_s"] / seconds(name) - 1
        arena = run["peak_ram_bytes"] / MIB
        print(f"| {name} | {arena:.0f} | {2 * held / seconds(name):.1f} | {share:.0%} | {error:+.1%} |")
    theirs = statistics.median(peer)
    ratio = theirs / seconds("unlimited")
    print(f"\nPyTorch: {2 * held / theirs:.1f} samples/s. Unlimited is {ratio:.2f} times that.")


def footprint() -> None:
    ours, theirs = (
        cost_of(command)[0].peak_bytes / MIB
        for command in (
            [PROGRAM, "run", *TRAIN, "--model=small-cnn", "--batch=32", "--steps=50"],
            [*PEER, "small-cnn", 32, 50],
        )
    )
    print(
        f"small-cnn, 28 x 28, Adam, batch 32: the process peaks at {ours:.0f} MiB, PyTorch's at {theirs:.0f}."
    )


def digits(folder: Path) -> None:
    output_of([*PEER, "digits", folder])
    model = ["--device=cpu", "--model=small-cnn", "--set=job.image=8", "--batch=32"]
    weights = folder / "digits.safetensors"
    spillcast(
        "run",
        *model,
        "--data",
        folder / "x.npy",
        "--labels",
        folder / "y.npy",
        "--shuffle",
        "--steps=1000",
        "--save",
        weights,
    )
    score = spillcast(
        "run", *model, "--data", folder / "test_x.npy", "--labels", folder / "test_y.npy", "--from", weights
    )
    print(
        f"Digits, after 1,000 steps: {score['accuracy']:.1%} of {score['samples']} held-out images are right."
    )
    if score["accuracy"] < 0.95:
        sys.exit("That is under 95%.")


def main() -> None:
    parts = ["resnet", "footprint", "digits"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--held", type=int, default=16, help="the batch that ResNet-18's budget holds")
    parser.add_argument("--rounds", type=int, default=2, help="how often the plans and PyTorch take turns")
    parser.add_argument("--dir", default="/var/tmp", help="for scratch files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.dir) as folder:
        if "resnet" in arguments.only:
            resnet(Path(folder), arguments.held, arguments.rounds)
        if "footprint" in arguments.only:
            footprint()
        if "digits" in arguments.only:
            digits(Path(folder))


if __name__ == "__main__":
    main()
