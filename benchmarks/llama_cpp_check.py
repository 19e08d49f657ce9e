#!/usr/bin/env python3
"""Checks predictions against the real llama.cpp on this machine's CPU.

It calibrates on one GGUF file and predicts the others. scripts/make_test_ggufs.py writes such files. Needs
llama-bench, and a quiet machine. The exit status is 1 if a speed is off by over 10%, or memory by over 5%.
"""

import argparse
import json
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import Json, output_of, spillcast

SPEED_LIMIT = 0.10
MEMORY_LIMIT = 0.05
MIB = 1 << 20
# Each test's flags, by the figure that it measures.
TESTS = {"prefill_tokens_per_s": ["-p", "64", "-n", "0"], "decode_tokens_per_s": ["-p", "0", "-n", "16"]}
BUFFER = re.compile(r"(?:model|KV|compute|output) buffer size = +([\d.]+) MiB")


@dataclass
class Measured:
    test: Json
    # The sum of the buffers that llama.cpp says it allocates.
    mib: float


def measure(bench: str, model: Path, flags: list[str]) -> Measured:
    result = output_of([bench, "-m", model, *flags, "-r", "1", "-o", "json", "-v"])
    return Measured(json.loads(result.stdout)[0], sum(map(float, BUFFER.findall(result.stderr))))


def measure_all(options: argparse.Namespace, models: list[Path]) -> dict[tuple[Path, str], Measured]:
    """Each test's median run. The models take turns, so that drift falls on all alike."""
    runs: dict[tuple[Path, str], list[Measured]] = {(model, key): [] for model in models for key in TESTS}
    for _ in range(options.passes):
        for (model, key), taken in runs.items():
            taken.append(measure(options.bench, model, TESTS[key] + shlex.split(options.flags)))
    return {
        place: sorted(taken, key=lambda run: run.test["avg_ts"])[len(taken) // 2]
        for place, taken in runs.items()
    }


def predict(options: argparse.Namespace, profile: Path, model: Path, key: str) -> tuple[float, float]:
    """The speed, and the MiB of llama.cpp's own buffers."""
    line = shlex.join(["llama-bench", "-m", str(model), *TESTS[key], *shlex.split(options.flags)])
    report = spillcast("predict", "--engine=llama.cpp", "--args", line, f"--set=machine.profile={profile}")
    parts = report["memory"]["ram"]["parts"]
    return report[key], sum(
        size for name, size in parts.items() if name not in ("runtime", "other_programs")
    ) / MIB


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calibration", type=Path, help="the GGUF file to calibrate on")
    parser.add_argument("others", type=Path, nargs="+", help="the GGUF files to predict")
    parser.add_argument("--bench", default="llama-bench", help="the program (default: from the PATH)")
    parser.add_argument("--flags", default="", help="more flags for llama-bench, as in --flags='-t 1'")
    parser.add_argument("--passes", type=int, default=3, help="runs of each test (default 3)")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    models = list(dict.fromkeys(path.resolve() for path in [options.calibration, *options.others]))
    measured = measure_all(options, models)
    with tempfile.TemporaryDirectory() as folder:
        output, profile = Path(folder, "bench.json"), Path(folder, "profile.toml")
        output.write_text(json.dumps([measured[models[0], key].test for key in TESTS]))
        spillcast("calibrate", "--from", output, "--here", "--gpu", "none", "-o", profile)
        predicted = {(model, key): predict(options, profile, model, key) for model, key in measured}

    print("| model | test | tokens/s | predicted | off by | MiB | predicted | off by |\n" + "|---" * 8 + "|")
    misses = 0
    for (model, key), run in measured.items():
        speed, mib = predicted[model, key]
        speed_error, memory_error = speed / run.test["avg_ts"] - 1, mib / run.mib - 1
        misses += abs(speed_error) > SPEED_LIMIT or abs(memory_error) > MEMORY_LIMIT
        print(
            f"| {model.stem}{' (calibrated on)' if model == models[0] else ''} | {key.split('_')[0]} "
            f"| {run.test['avg_ts']:.1f} | {speed:.1f} | {speed_error:+.1%} "
            f"| {run.mib:.1f} | {mib:.1f} | {memory_error:+.1%} |"
        )
    print(f"\n{misses} of {len(measured)} tests are outside the limits.")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
