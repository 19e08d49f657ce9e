"""What users of each release stored must open whole."""

import json
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/scenario.toml"))

pytestmark = pytest.mark.parametrize("stored", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture
def answer(run, root):
    return lambda *words: json.loads(run(root / "build/bin/spillcast", *words, "--json"))


def test_a_scenario_keeps_every_key(answer, stored):
    written = tomllib.loads((stored / "scenario.toml").read_text())
    (point,) = answer("sweep", stored / "scenario.toml", "--vary", "job.batch=1")["points"]
    assert point["memory"]["ram"]["capacity_bytes"] == 128 << 30
    assert point["decode_tokens_per_s"] == pytest.approx(10 / 13.3, rel=0.05)
    planned = answer("plan", stored / "scenario.toml", "--no-advice")["best"]["scenario"]
    assert written["machine"].keys() <= planned["machine"].keys()


def test_a_profile_is_written_again_with_all_it_held(answer, stored, tmp_path):
    answer(
        "calibrate",
        "--base",
        stored / "profile.toml",
        "--from",
        stored / "recording.json",
        "-o",
        tmp_path / "p",
    )
    before, after = (tomllib.loads(path.read_text()) for path in (stored / "profile.toml", tmp_path / "p"))
    for table in ("machine", "costs", "cpu_kernels"):
        assert before[table].items() <= after[table].items()


def test_a_schedule_runs_as_its_job_does(answer, root, stored):
    job = [
        "run",
        "--model",
        root / "tests/data/oracles/gpt2",
        "--layers",
        1,
        "--device",
        "cpu",
        "--tokens",
        "1,2,3",
    ]
    assert (
        answer(*job, "--schedule", stored / "schedule.json")["tokens"]
        == answer(*job, "--output", 2)["tokens"]
    )


def test_a_list_of_layers_trains_under_its_schedule(answer, stored):
    # 40 in the convolution, 8 in the norm and 650 in the dense layer.
    assert answer("model", stored / "network.toml")["parameters"] == 698
    job = [
        "run",
        "--model",
        stored / "network.toml",
        "--device",
        "cpu",
        "--batch",
        4,
        "--set",
        "job.kind=train",
    ]
    saved = answer(*job, "--steps", 2, "--schedule", stored / "training-schedule.json")
    assert saved["losses"] == answer(*job, "--steps", 2)["losses"]


@pytest.mark.parametrize("name", ["trace.json", "recording.json"])
def test_a_trace_keeps_every_span(answer, stored, name):
    spans = [event for event in json.loads((stored / name).read_text())["traceEvents"] if event["ph"] == "X"]
    comparison = answer("compare", stored / name, stored / name)
    assert comparison["steps_matched"] == len(spans)
    assert answer("profile", stored / name)["repairs"] == {}
