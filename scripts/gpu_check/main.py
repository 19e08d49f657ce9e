"""Tests, calibrates and measures spillcast on this machine's GPU, in under eight minutes."""

from __future__ import annotations

import argparse
import gzip
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import Any

from gpu_check.bundle import make_bundle
from gpu_check.grid import Case, grid

ROOT = Path(__file__).resolve().parents[2]
SECONDS = 450
ARCHIVE_BYTES = 15 << 20


class Check:
    def __init__(self, build: Path, device: str, out: Path) -> None:
        self.build, self.device, self.profile = build, device, out / "profile.toml"
        self.deadline = time.monotonic() + SECONDS
        self.notes: list[str] = []
        self.failed = False

    def call(self, what: str, command: list[str], limit: float = 60, **environment: str) -> str | None:
        """The command's output, or None with a note of why there is none."""
        print(what, file=sys.stderr, flush=True)
        left = self.deadline - time.monotonic()
        if command[0] != sys.executable and (self.build / "bundled").exists():
            paths = [os.environ.get("LD_LIBRARY_PATH", ""), str(self.build / "bundled")]
            environment["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
        env = {**os.environ, "SPILLCAST_TEST_ROOT": str(ROOT), **environment}
        try:
            done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=min(limit, left))
        except subprocess.TimeoutExpired:
            self.notes.append(f"{what}: stopped for lack of time")
            self.failed |= limit < left
            return None
        except OSError as error:
            raise SystemExit(f"{error}\n  Build with `cmake --preset dev && ninja -C build`.") from None
        if done.returncode == 0:
            return done.stdout
        self.failed |= done.returncode != 3  # what does not fit this card is no fault
        self.notes.append(f"{what}: exit status {done.returncode}\n{(done.stdout + done.stderr)[-1500:]}")
        return None

    def spillcast(self, what: str, *words: str, **environment: str) -> Any:
        command = [str(self.build / "bin/spillcast"), *words, "--json", "--device", self.device]
        result = json.loads(self.call(what, command, 90, **environment) or "null")
        self.notes += [f"{what}: {warning}" for warning in (result or {}).get("warnings", [])]
        return result

    def run(self, case: Case, *words: str, **environment: str) -> Any:
        flags = [*case.flags(), "--set", f"machine.profile={self.profile}", *words]
        return self.spillcast(case.name, "run", *flags, **environment)

    def test(self) -> None:
        for name in ["gpu_kernels_test", "gpu_device_test"] if self.device == "cuda" else ["cpu_device_test"]:
            output = self.call(name, [str(self.build / "tests" / name)], 90)
            if output is not None:
                ran = "PASSED  ] 0 tests" not in output
                self.failed |= not ran
                self.notes.append(f"{name}: {'passed' if ran else 'found no GPU'}")

    def may_run(self, case: Case) -> bool:
        """Managed memory past what the card has free can hang it. The same job must first fit on the card."""
        if case.memory != "managed":
            return True
        return self.run(Case(case.model, case.batch, "gpu", 1, case.prompt, case.output)) is not None


def streamed_bytes_per_s(trace: Path) -> float:
    """The bytes of all loads, over the time from the first one's start to the last one's end."""
    events = json.loads(trace.read_text())["traceEvents"]
    loads = [event for event in events if event.get("ph") == "X" and event["name"].startswith("load ")]
    if not loads:
        return 0
    microseconds = max(load["ts"] + load["dur"] for load in loads) - min(load["ts"] for load in loads)
    return float(sum(load["args"].get("bytes", 0) for load in loads) / microseconds * 1e6)


def gpu_figures(check: Check, case: Case, result: Any, readings: Any, trace: Path) -> list[str]:
    lines = []
    if "link_h2d" in readings:
        pinned = float(readings["link_h2d"].split()[0]) * 1e9
        lines.append(
            f"share of the pinned rate: {streamed_bytes_per_s(trace) / pinned:.1%} (aim: 95% or more)"
        )
    if untraced := check.run(case, "--trace=/dev/null", SPILLCAST_CUDA_TIMING="off"):
        lines.append(
            f"tracing overhead: {result['total_s'] / untraced['total_s'] - 1:+.1%} (aim: at most 2%)"
        )
    if (
        all(importlib.util.find_spec(name) for name in ("torch", "accelerate", "transformers"))
        and case == Case()
    ):
        script = str(Path(__file__).with_name("accelerate_time.py"))
        failed = check.failed
        output = check.call(
            "accelerate", [sys.executable, script, *map(str, (case.batch, case.prompt, case.output))], 90
        )
        check.failed = failed  # it is another program's
        if output:
            ratio = float(output.split()[-1]) / result["total_s"]
            lines.append(f"speed over accelerate's CPU offload: {ratio:.2f} times (aim: 2 or more)")
    return lines


def measure(check: Check, cases: list[Case], readings: Any, traces: Path) -> list[str]:
    rows = [
        "| run | predicted, s | measured, s | error | time over the larger of copy and compute |",
        "|---" * 5 + "|",
    ]
    errors, figures = [], []
    for case in cases:
        trace, predicted_trace = (traces / f"{case.name}.{kind}.json" for kind in ("measured", "predicted"))
        result = check.may_run(case) and check.run(
            case, f"--trace={trace}", f"--predicted-trace={predicted_trace}"
        )
        if not result:
            rows.append(f"| {case.name} | | not run | | |")
            continue
        predicted, measured, comparison = (
            result["predicted"]["total_s"],
            result["total_s"],
            result["comparison"],
        )
        busy = max(comparison["copy_s"]["measured"], comparison["compute_s"]["measured"], 1e-12)
        overlap = comparison["total_s"]["measured"] / busy
        error = predicted / measured - 1
        errors.append(abs(error))
        rows.append(f"| {case.name} | {predicted:.4f} | {measured:.4f} | {error:+.1%} | {overlap:.3f} |")
        if case == cases[0] and check.device == "cuda":
            figures.append(f"time over the larger of copy and compute: {overlap:.3f} (aim: at most 1.03)")
            figures += gpu_figures(check, case, result, readings, trace)
    figures = [f"{cases[0].name}, {figure}" for figure in figures]
    if errors:
        figures.append(f"median calibrated error: {statistics.median(errors):.1%} (aim on a GPU: at most 3%)")
    return [*rows, "", *(f"- {figure}" for figure in figures)]


def pack(traces: Path, target: Path, notes: list[str]) -> None:
    room = ARCHIVE_BYTES
    with tarfile.open(traces / "archive", "w") as archive:
        for trace in sorted(traces.glob("*.json"), key=lambda path: path.stat().st_mtime):
            packed = trace.with_suffix(".json.gz")
            size = packed.write_bytes(gzip.compress(trace.read_bytes(), 4))
            if size > room:
                notes.append(f"{trace.name}: left out of the archive, which is full")
                continue
            room -= size
            archive.add(packed, packed.name)
    shutil.move(traces / "archive", target)


def main() -> int:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=Path("gpu-check-results"), metavar="OUT_DIR")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--quick", action="store_true", help="a coarse calibration and three small runs")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument(
        "--bundle", type=Path, metavar="FILE.tar.gz", help="only pack the check, to run elsewhere"
    )
    arguments = parser.parse_args()
    if arguments.bundle:
        make_bundle(ROOT, arguments.build, arguments.bundle)
        return 0
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    check = Check(arguments.build.resolve(), arguments.device, out)
    seconds = "1" if arguments.quick else "20"
    calibration = check.spillcast("calibrate", "calibrate", "-o", str(check.profile), "--seconds", seconds)
    if calibration is None:
        raise SystemExit("\n".join(check.notes))
    check.test()
    with tempfile.TemporaryDirectory(dir=out) as folder:
        lines = measure(check, grid(arguments.device, arguments.quick), calibration["readings"], Path(folder))
        pack(Path(folder), out / "traces.tar", check.notes)
        report = "\n".join(
            [f"# {calibration['description']}", "", *lines, *(f"- {note}" for note in check.notes), ""]
        )
        (Path(folder) / "report").write_text(report)
        (Path(folder) / "report").replace(out / "report.md")
    print(report, end="")
    return int(check.failed)


if __name__ == "__main__":
    sys.exit(main())
