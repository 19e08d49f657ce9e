#!/usr/bin/env python3
"""Runs the plan that `spillcast plan` chooses, and ten others, for real on the cpu device.

The chosen plan should measure within 5% of the best of the others, or within its own run-to-run spread.
Each figure is the median of several runs on seeded random weights.
It needs a quiet machine for a few minutes.
"""

import argparse
import itertools
import random
import shlex
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from measuring import spillcast, spillcast_if_it_fits

JOBS = {
    "decode": "--model gpt2 --weights fp32 --budget 250MiB --prompt 4 --output 8",
    "batch": "--model smollm2-135m --weights bf16 --budget 150MiB --batch 8 --prompt 32 --output 4",
}
RIVALS = 10
ALLOWED = 0.05


@dataclass
class Plan:
    flags: list[str]
    predicted: float
    seconds: list[float] = field(default_factory=list)

    @property
    def measured(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        return (max(self.seconds) - min(self.seconds)) / self.measured


def flags_for(keys: dict[str, object]) -> list[str]:
    def text(value: object) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f"{tier}={share}" for tier, share in value.items()) + "}"
        return str(value)

    return [f"--set=plan.{key}={text(value)}" for key, value in keys.items() if value is not None]


def rivals(job: list[str], batch: int, chosen: Plan) -> list[Plan]:
    """Of a grid of plans that fit: the half predicted to be fastest, and the rest drawn by chance."""
    grid: dict[str, list[object]] = {
        "prefetch": [None, 0, 1, 2],
        "weights": [None, "disk", {"ram": 0.15, "disk": 0.85}, {"ram": 0.3, "disk": 0.7}],
        "kv": [None, "disk"],
        "slice": [None, batch // 2] if batch > 1 else [None],
    }
    plans = []
    for values in itertools.product(*grid.values()):
        flags = flags_for(dict(zip(grid, values, strict=True)))
        answer = spillcast_if_it_fits("predict", *job, *flags)
        if answer is not None and flags != chosen.flags:
            plans.append(Plan(flags, answer["total_s"]))
    plans.sort(key=lambda plan: plan.predicted)
    fastest, rest = plans[: RIVALS // 2], plans[RIVALS // 2 :]
    return fastest + random.Random(1).sample(rest, min(len(rest), RIVALS - len(fastest)))


def check(job: list[str], folder: Path, repeats: int) -> bool:
    best = spillcast("plan", *job, "--no-advice")["best"]
    chosen = Plan(flags_for(best["scenario"].get("plan", {})), best["total_s"])
    others = rivals(job, best["scenario"]["job"]["batch"], chosen)
    # Repeats are far apart, so that the machine's drift falls on every plan alike.
    for plan in [chosen, *others] * repeats:
        plan.seconds.append(spillcast("run", *job, *plan.flags, "--dir", folder)["total_s"])
    print("  predicted  measured  spread  plan")
    for plan in sorted([chosen, *others], key=lambda plan: plan.measured):
        mark = "*" if plan is chosen else " "
        figures = f"{plan.predicted:7.3f} s {plan.measured:7.3f} s {plan.spread:7.1%}"
        print(f"{mark} {figures}  {shlex.join(plan.flags) or 'no keys'}")
    behind = chosen.measured / min(plan.measured for plan in others) - 1
    print(f"The chosen plan (*) takes {behind:+.1%} against the best of {len(others)} others.\n")
    return behind <= max(ALLOWED, chosen.spread)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", help="flags for a job to check in place of the usual ones")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--profile", type=Path, help="from `spillcast calibrate`; without one it calibrates first"
    )
    parser.add_argument("--dir", default="/var/tmp", help="where the weights are written")
    options = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory(dir=options.dir) as name:
        folder = Path(name)
        profile = options.profile or folder / "profile.toml"
        if not options.profile:
            spillcast("calibrate", "--device=cpu", "--dir", folder, "-o", profile)
        for flags in [options.job] if options.job else JOBS.values():
            print(flags)
            job = [*shlex.split(flags), "--device=cpu", f"--set=machine.profile={profile}"]
            passed &= check(job, folder, options.repeats)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
