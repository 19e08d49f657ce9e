"""What the scripts that time real runs share."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "bin" / "spillcast"


def output_of(command: list[Any]) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, errors="replace", check=False
    )
    if result.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stderr[-2000:]}")
    return result


def spillcast(*arguments: object) -> Json:
    answer: Json = json.loads(output_of([PROGRAM, *arguments, "--json"]).stdout)
    return answer


def probe_disk(profile: Path, folder: Path) -> float:
    """Measures the disk again into the profile, and returns its read rate in bytes per second."""
    base = ["--base", profile] if profile.exists() else []
    answer = spillcast(
        "calibrate", "--device=cpu", "--only-disk", "--seconds=8", "--dir", folder, *base, "-o", profile
    )
    return float(answer["readings"]["disk_read"].split()[0]) * 1e9
