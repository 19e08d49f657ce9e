"""Runs clang-tidy over the compilation database, skipping files that passed with the same contents."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "spillcast" / "tidy"
TIDY = ["clang-tidy-16", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


def compile_words(entry: dict[str, str]) -> list[str]:
    words = shlex.split(entry["command"])
    output = words.index("-o")
    del words[output : output + 2]
    return words


def fingerprint(entry: dict[str, str]) -> str:
    """Covers the checks, the flags, the file and every project header that it includes."""
    words = compile_words(entry)
    rule = subprocess.run(
        [*words, "-MM"], cwd=entry["directory"], capture_output=True, text=True, check=False
    )
    digest = hashlib.sha256(" ".join(words).replace(str(ROOT), "").encode())
    included = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    for path in [str(ROOT / ".clang-tidy"), entry["file"], *included]:
        digest.update(Path(entry["directory"], path).read_bytes())
    return digest.hexdigest()


def check(entry: dict[str, str]) -> bool:
    stamp = PASSED / fingerprint(entry)
    if stamp.exists():
        return True
    # Given the database, clang-tidy would try every command that a file has, nvcc's too.
    flags = [word for word in compile_words(entry)[1:] if word not in ("-c", entry["file"])]
    command = [*TIDY, entry["file"], "--", *flags]
    result = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def sources_of(entry: dict[str, str]) -> list[Path]:
    """A unit that CMake wrote stands for the files of a folder."""
    file = Path(entry["file"])
    if file.parent.name == "Unity":
        return [Path(name) for name in re.findall(r'#include "(.+)"', file.read_text())]
    return [] if file.is_relative_to(BUILD) else [file]


def main(paths: list[str]) -> int:
    wanted = [Path(path).resolve() for path in paths] or [ROOT]
    entries = {
        entry["file"]: entry
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        # nvcc's flags mean nothing to clang; CUDA files are checked as they are compiled for the host.
        if "nvcc" not in entry["command"]
        and any(source.is_relative_to(path) for source in sources_of(entry) for path in wanted)
    }
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(check, entries.values())).count(False)
    print(f"clang-tidy: {failures} of {len(entries)} units have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
