"""What a newcomer is told where the README's questions are asked a little differently."""

import json


def said(result):
    return " ".join((result.stdout + result.stderr).split())


def test_a_model_in_the_scenario_s_place_is_named(shell):
    result = shell("spillcast predict model.gguf")
    assert result.returncode == 2
    assert "Put --model before it" in said(result)


def test_a_gguf_with_no_engine_is_not_taken_for_llama_cpp(shell):
    assert "add --engine llama.cpp" in said(shell("spillcast predict --model model.gguf"))
    assert "add --engine" not in said(shell("spillcast predict --model model.gguf --engine llama.cpp"))


def test_help_lists_the_engines(shell):
    listed = said(shell("spillcast predict --model gpt2 --engine none")).split("Use one of: ")[1]
    assert listed.rstrip(".") in said(shell("spillcast predict --help"))


def test_a_sweep_of_images_names_no_tokens(shell):
    for kind in ("", "--set job.kind=train"):
        sweep = json.loads(shell(f"spillcast sweep --model small-cnn {kind} --vary batch=1,2 --json").stdout)
        assert "512" not in sweep["subject"]


def test_profile_says_when_the_gpu_idles_for_no_known_reason(home, trace, shell):
    assert "warm-up" not in said(shell("spillcast profile trace.json"))
    # The kernel is launched a second late, after 5 ms of work in all.
    recording = json.loads(trace.read_text())
    for event in recording["traceEvents"]:
        event["ts"] += 1e6 * (event["args"]["correlation"] == 2)
    (home / "late.json").write_text(json.dumps(recording))
    assert "warm-up" in said(shell("spillcast profile late.json"))
