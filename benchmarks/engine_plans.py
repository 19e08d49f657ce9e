#!/usr/bin/env python3
"""Sets `spillcast plan --margin 0 --for ENGINE` against the flags of published runs.

For each run with an engine, the plan must be predicted at least as fast as the flags that were used, and its
command, read back, must give the same prediction. Those flags are themselves a candidate, so the script also
says how the best of the other kinds does. The exit status is 1 if a run fails.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from measuring import PROGRAM, Json

OWN_KINDS = ("Keep your own settings", "Leave it to the defaults")
ROUNDING = 1e-9
# The search stops at gains of a few tenths of a percent.
TOLERANCE = 0.01


def ask(program: Path, command: list[str], scenario: Json) -> Json | None:
    """None where it does not fit or is not modelled."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(scenario, file)
        file.flush()
        result = subprocess.run([program, *command, file.name, "--json"], capture_output=True, check=False)
    if result.returncode not in (0, 2, 3):
        sys.exit(result.stderr.decode(errors="replace"))
    answer: Json | None = json.loads(result.stdout) if result.returncode == 0 else None
    return answer


def with_command(scenario: Json, command: str) -> Json:
    engine = dict(scenario["engine"])
    if command.startswith("{"):
        engine["config"] = json.loads(command)
    else:
        engine["args"] = command
        engine.pop("config", None)
    return {**scenario, "engine": engine}


def check(program: Path, scenario: Json, own: Json) -> tuple[str, float, float]:
    """What is wrong, and the speed over that of the run's own flags with and without them as a candidate."""
    search = ["plan", "--margin", "0", "--no-advice", "--for", scenario["engine"]["name"]]
    plan = ask(program, search, scenario)
    if plan is None:
        return "no plan", 0, 0
    best = plan["best"]
    others = [choice for choice in [best, *plan["alternatives"]] if choice["kind"] not in OWN_KINDS]
    gain = own["total_s"] / best["total_s"]
    unaided = own["total_s"] / others[0]["total_s"] if others else 0
    again = ask(program, ["predict"], with_command(scenario, best["command"]))
    if again is None or abs(again["total_s"] / best["total_s"] - 1) > ROUNDING:
        return "reads back differently", gain, unaided
    return ("slower" if gain < 1 - ROUNDING else ""), gain, unaided


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="published runs, as .jsonl")
    parser.add_argument("--only", default="", help="only runs whose id holds this")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    runs = [
        json.loads(line) for file in options.files for line in file.read_text().splitlines() if line.strip()
    ]
    results: dict[str, list[tuple[str, float, float]]] = defaultdict(list)
    for run in runs:
        scenario = run["scenario"]
        if "engine" not in scenario or scenario["job"]["kind"] == "train" or options.only not in run["id"]:
            continue
        own = ask(options.program, ["predict"], scenario)
        if own is None:
            print(f"{run['id']}: its own flags have no prediction", flush=True)
            continue
        fault, gain, unaided = check(options.program, scenario, own)
        results[scenario["engine"]["name"]].append((fault, gain, unaided))
        print(f"{run['id']}: {gain:.3f}, unaided {unaided:.3f} {fault}", flush=True)

    print("\n| engine | runs | pass | median gain | unaided: within 1% or faster | unaided: worst |")
    print("|---|---|---|---|---|---|")
    for engine, rows in results.items():
        faults, gains, alone = zip(*rows, strict=True)
        close = sum(ratio >= 1 - TOLERANCE for ratio in alone)
        print(
            f"| {engine} | {len(rows)} | {faults.count('')} | {statistics.median(gains):.2f} "
            f"| {close} | {min(alone):.2f} |"
        )
    sys.exit(any(fault for rows in results.values() for fault, _, _ in rows))


if __name__ == "__main__":
    main()
