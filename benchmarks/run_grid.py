#!/usr/bin/env python3
"""Sets calibrated predictions beside real runs on the cpu device, from disk-bound to compute-bound.

Each point is the median of three runs on seeded random weights, with the disk probed again before each.
It needs a quiet machine for about five minutes, and matplotlib for --plot.
"""

import argparse
import itertools
import shlex
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import Json, probe_disk, spillcast

MODELS = {
    "gpt2 fp32": "--model gpt2 --weights fp32",
    "smollm2-135m bf16": "--model smollm2-135m --weights bf16",
    "opt-1.3b fp16, 3 layers": "--model opt-1.3b --weights fp16 --layers 3",
}
JOBS = {
    "decode": "--prompt 4 --output 8",
    "batch of 16": "--batch 16 --prompt 2 --output 6",
    "long prompt": "--prompt 512 --output 1",
}
PREFETCHES = (0, 1, 2)
REPEATS = 3


@dataclass
class Point:
    model: str
    job: str
    prefetch: int
    runs: list[Json]

    @property
    def measured(self) -> float:
        return float(statistics.median(run["total_s"] for run in self.runs))

    @property
    def predicted(self) -> float:
        return float(statistics.median(run["predicted"]["total_s"] for run in self.runs))

    @property
    def error(self) -> float:
        return self.predicted / self.measured - 1

    @property
    def spread(self) -> float:
        """The slowest run less the fastest, over the median."""
        seconds = [run["total_s"] for run in self.runs]
        return float(max(seconds) - min(seconds)) / self.measured

    @property
    def over_larger_part(self) -> float:
        """The run over the larger of its copy and compute times: 1 is perfect overlap."""
        parts = [run["comparison"] for run in self.runs]
        return float(
            statistics.median(
                p["total_s"]["measured"] / max(p["copy_s"]["measured"], p["compute_s"]["measured"])
                for p in parts
            )
        )


def measure(folder: Path, profile: Path) -> list[Point]:
    points = [Point(*cell, []) for cell in itertools.product(MODELS, JOBS, PREFETCHES)]
    # Repeats are far apart, so that the spread includes the machine's drift.
    for point in points * REPEATS:
        probe_disk(profile, folder)
        settings = [
            f"machine.profile={profile}",
            "plan.weights={ram=0.1,disk=0.9}",
            f"plan.prefetch={point.prefetch}",
        ]
        flags = shlex.split(f"{MODELS[point.model]} {JOBS[point.job]} --device cpu --budget 500MiB")
        point.runs.append(
            spillcast("run", *flags, "--dir", folder, *(f"--set={setting}" for setting in settings))
        )
    return points


def report(points: list[Point]) -> None:
    print(
        "| model | job | prefetch | limit | measured, s | predicted, s | error | spread | over larger part |"
    )
    print("|---|---|--:|---|--:|--:|--:|--:|--:|")
    for p in points:
        print(
            f"| {p.model} | {p.job} | {p.prefetch} | {p.runs[0]['predicted']['bottleneck']} "
            f"| {p.measured:.3f} | {p.predicted:.3f} | {p.error:+.1%} | {p.spread:.1%} "
            f"| {p.over_larger_part:.3f} |"
        )
    print()
    for name, values in (
        ("error", [abs(p.error) for p in points]),
        ("run-to-run spread", [p.spread for p in points]),
    ):
        p90 = statistics.quantiles(values, n=10, method="inclusive")[-1]
        print(f"{name}: median {statistics.median(values):.1%}, p90 {p90:.1%}")


def plot(points: list[Point], path: Path) -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(6.4, 5), layout="constrained")
    top = 1.08 * max(max(p.predicted, *(run["total_s"] for run in p.runs)) for p in points)
    axes.fill_between([0, top], [0, 0.95 * top], [0, 1.05 * top], color="0.9", label="within 5%")
    for (model, marker), (job, colour) in itertools.product(
        zip(MODELS, "os^", strict=True), zip(JOBS, ("#0072b2", "#e69f00", "#009e73"), strict=True)
    ):
        for p in (p for p in points if (p.model, p.job) == (model, job)):
            seconds = [run["total_s"] for run in p.runs]
            axes.plot([min(seconds), max(seconds)], [p.predicted] * 2, color=colour, linewidth=0.8)
            axes.plot(
                p.measured,
                p.predicted,
                marker,
                color=colour,
                label=f"{model}: {job}" if p.prefetch == 0 else None,
            )
    axes.set(
        xlim=(0, top),
        ylim=(0, top),
        xlabel="measured, s (line: fastest to slowest of three)",
        ylabel="predicted, s",
    )
    axes.set_title(f"Calibrated predictions on {points[0].runs[0]['device']}")
    axes.legend(fontsize="x-small", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, default=Path("/var/tmp"), help="a folder on the disk to use")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch) / "box.toml"
        spillcast("calibrate", "--device=cpu", "--dir", options.dir, "-o", profile)
        points = measure(options.dir, profile)
    report(points)
    if options.plot:
        plot(points, options.plot)


if __name__ == "__main__":
    main()
