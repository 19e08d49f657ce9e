import json
import os
import signal
import sys
import threading
from pathlib import Path

import numpy
import pandas
import pytest

import spillcast

BIG = {"model": "opt-175b", "gpu": "rtx-4090", "ram": "512GiB", "prompt": 512, "output": 32}


def test_predict_gives_what_the_command_prints(run):
    flags = [f"--{key}={value}" for key, value in BIG.items()]
    printed = run(sys.executable, "-m", "spillcast", "predict", *flags, "--json")
    assert spillcast.predict(**BIG) == json.loads(printed)


def test_a_scenario_is_a_file_or_a_dict_and_keywords_override_it(tmp_path):
    tables = {
        "machine": {"gpu": "rtx-4090", "ram": "512 GiB", "link_h2d": "10 GB/s"},
        "model": {"name": "opt-175b"},
        "job": {"batch": 4, "prompt": 0, "output": 2},
        "plan": {"weights": {"ram": 1}},
    }
    path = tmp_path / "é.json"
    path.write_text(json.dumps(tables))
    answer = spillcast.predict(tables, batch=numpy.int64(1))
    assert answer == spillcast.predict(path, settings={"job.batch": 1.0})
    # 349 GB of weights cross a link of 10 GB/s for each token.
    assert answer["decode_tokens_per_s"] == pytest.approx(10 / 349, rel=0.02)


def test_mistakes_raise_and_a_job_that_does_not_fit_does_not():
    with pytest.raises(spillcast.BadInput, match="rtx-4090"):
        spillcast.predict(model="opt-125m", gpu="rtx-4091")
    with pytest.raises(TypeError, match="'gpus'"):
        spillcast.predict(model="opt-125m", gpus=2)
    with pytest.raises(ValueError, match="no such.json"):
        spillcast.profile("no such.json")
    assert not spillcast.predict(**BIG, settings={"plan.weights": {"gpu": 1}})["fits"]


def test_a_plan_can_be_predicted_again():
    best = spillcast.plan(model="opt-13b", gpu="t4", ram="64GiB", output=4, margin=0)["best"]
    assert spillcast.predict(best["scenario"])["total_s"] == best["total_s"]


def test_a_search_keeps_the_plan_keys_that_are_set_and_a_goal_needs_a_search():
    job = {"model": "opt-13b", "gpu": "t4", "ram": "64GiB", "output": 2}
    best = spillcast.plan(**job, settings={"plan.prefetch": 0})["best"]
    assert best["scenario"]["plan"]["prefetch"] == 0
    with pytest.raises(spillcast.BadInput, match="best=True"):
        spillcast.predict(**job, goal="throughput")


def test_a_scenario_may_be_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, b"[model]\nname = 'opt-125m'\n")
    os.close(writing)
    assert spillcast.predict(f"/dev/fd/{reading}", gpu="t4")["subject"].startswith("opt-125m")
    os.close(reading)


def test_a_sweep_is_a_table(tmp_path):
    vary = {"batch": numpy.array([1, 8]), "machine.ram_channels": "2..4:x2"}
    table = pandas.DataFrame(spillcast.sweep(vary=vary, plot=tmp_path / "a.svg", model="opt-1.3b", gpu="t4"))
    assert table[["job.batch", "machine.ram_channels"]].values.tolist() == [[1, 2], [1, 4], [8, 2], [8, 4]]
    assert table["fits"].all()
    assert table["tokens_per_s"].dtype == float
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_a_trace_is_profiled_and_replayed(trace):
    devices = pandas.DataFrame(spillcast.profile(trace)["devices"])
    assert devices[["kernels", "h2d_bytes", "span_ns"]].values.tolist() == [[1, 100_000_000, 5_000_000]]
    assert spillcast.replay(trace, speed={"link": 2})["replayed_s"] == pytest.approx(0.003, rel=0.01)


def test_a_long_call_lets_other_threads_run_and_obeys_ctrl_c(tmp_path):
    # A shell starts a job in the background with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The call cannot end until the pipe is closed, and the thread cannot go on unless it has the lock.
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    interrupted = threading.Event()

    def hold():
        with pipe.open("w"):
            signal.raise_signal(signal.SIGINT)
            interrupted.wait(60)

    writer = threading.Thread(target=hold)
    writer.start()
    with pytest.raises(KeyboardInterrupt):
        spillcast.profile(pipe)
    assert writer.is_alive()
    interrupted.set()
    writer.join()


def test_programs_of_every_release_still_run(run, root):
    programs = list(Path(root, "tests/compatibility").glob("*/program.py"))
    assert programs
    for program in programs:
        assert run(sys.executable, program) == "ok\n"
