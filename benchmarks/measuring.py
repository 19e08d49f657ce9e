"""What the scripts that time real runs share."""

import json
import resource
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "bin" / "spillcast"
DOES_NOT_FIT = 3


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_bytes: float

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s, {self.cpu_s:.2f} s of CPU, {self.peak_bytes / 1e6:.0f} MB"


def output_of(command: list[Any], also_allowed: int = 0) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, errors="replace", check=False
    )
    if result.returncode not in (0, also_allowed):
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stderr[-2000:]}")
    return result


def children_cpu_s() -> float:
    """Finer than GNU time's steps of 10 ms."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(command: list[Any], also_allowed: int = 0) -> tuple[Cost, str]:
    """What the command took, and what it printed."""
    # A child of this process would start with its peak memory, so GNU time stands between.
    before = children_cpu_s()
    result = output_of(["/usr/bin/time", "--format=%e %M", *command], also_allowed)
    wall, kibibytes = map(float, result.stderr.split()[-2:])
    return Cost(wall, children_cpu_s() - before, kibibytes * 1024), result.stdout


def spillcast(*arguments: object) -> Json:
    answer: Json = json.loads(output_of([PROGRAM, *arguments, "--json"]).stdout)
    return answer


def spillcast_if_it_fits(*arguments: object) -> Json | None:
    result = output_of([PROGRAM, *arguments, "--json"], also_allowed=DOES_NOT_FIT)
    answer: Json = json.loads(result.stdout)
    return answer if result.returncode == 0 else None


def probe_disk(profile: Path, folder: Path) -> float:
    """Measures the disk again into the profile, and returns its read rate in bytes per second."""
    base = ["--base", profile] if profile.exists() else []
    answer = spillcast(
        "calibrate", "--device=cpu", "--only-disk", "--seconds=8", "--dir", folder, *base, "-o", profile
    )
    return float(answer["readings"]["disk_read"].split()[0]) * 1e9
