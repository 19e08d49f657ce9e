"""A closed pipe and a full disk, for every command that writes."""

import os
from pathlib import Path

import pytest

JOB = "--model tiny --prompt 4 --output 2"
RUN = f"run {JOB} --device cpu"
SWEEP = f"sweep {JOB} --vary job.batch=1,2"

PRINTING = [
    "--help",
    "--version",
    f"predict {JOB}",
    f"predict {JOB} --json",
    f"plan {JOB} --no-advice",
    SWEEP,
    f"{SWEEP} --csv",
    RUN,
    "calibrate --from bench.md --model tiny --gpu none -o box.toml",
    "profile trace.json",
    "replay trace.json",
    "compare trace.json trace.json",
    "validate times.csv",
    "model tiny",
    "list models",
    "list gpus",
]

# Each takes the path to write as its last word.
WRITING = [
    f"predict {JOB} --trace",
    f"predict {JOB} --schedule",
    f"{SWEEP} --plot",
    f"{RUN} --trace",
    f"{RUN} --predicted-trace",
    f"{RUN} --logits",
    "run --model small-cnn --device cpu --set job.kind=train --set job.image=8 --steps 1 --save",
    "calibrate --from bench.md --model tiny --gpu none -o",
    "replay trace.json --trace",
    "validate times.csv --plot",
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, trace):
    trace.rename(tmp_path / "trace.json")
    (tmp_path / "times.csv").write_text("gpu,dtype,m,n,k,seconds\nt4,fp16,512,512,512,2e-5\n")
    (tmp_path / "bench.md").write_text("| backend | test | t/s |\n| CPU | tg2 | 9000 |\n")


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("command", PRINTING)
def test_printing_ends_cleanly(spillcast, closed_pipe, command):
    unread = spillcast(command.split(), stdout=closed_pipe)
    assert unread.returncode == 0, unread.stderr
    assert "error:" not in unread.stderr

    with Path("/dev/full").open("w") as full:
        result = spillcast(command.split(), stdout=full)
    assert result.returncode == 1
    assert "standard output: cannot write: No space left" in result.stderr


@pytest.mark.parametrize("command", WRITING)
def test_a_failed_write_says_so_and_leaves_the_old_file(spillcast, closed_pipe, tmp_path, command):
    result = spillcast([*command.split(), "/dev/full"])
    assert result.returncode == 1, result.stderr
    assert "/dev/full: cannot write: No space left" in result.stderr

    unread = spillcast([*command.split(), "/dev/stdout"], stdout=closed_pipe)
    assert unread.returncode == 1, unread.stderr
    assert "Broken pipe" in unread.stderr

    (tmp_path / "out.svg").write_text("old")
    before = set(tmp_path.iterdir())
    result = spillcast([*command.split(), "out.svg"], file_size=64)
    assert result.returncode == 1, result.stderr
    assert "out.svg: cannot write: File too large" in result.stderr
    assert (tmp_path / "out.svg").read_text() == "old"
    assert set(tmp_path.iterdir()) == before
