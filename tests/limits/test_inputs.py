"""Each limit of docs/formats.md, and each version."""

import gzip
import json
import os
import shlex
import shutil
import struct

import pytest

MIB = 1 << 20
GEMM = "gpu,dtype,m,n,k,seconds\n"
SPAN = '{"ph": "X", "name": "%s", "pid": 1, "tid": %d, "ts": 1, "dur": 1}'

SCENARIO = "predict f"
PROFILE = "predict --model gpt2 --set machine.profile=f"
SCHEDULE = "run --model tiny --device cpu --schedule f"
ENGINE = "predict --model gpt2 --engine deepspeed --set engine.config=f"
TOKENIZER = "run --model . --device cpu --text a"
BENCH = "calibrate --from f -o out.toml"


def padded(start, size):
    """Zeros follow, and take no room on the disk."""
    return start if isinstance(start, bytes) else start.encode(), size


def repeated(item, count, between=","):
    return between.join(item.replace("#", str(number)) for number in range(count))


def config(**changes):
    usual = {"model_type": "mixtral", "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    usual |= {"num_attention_heads": 2, "num_local_experts": 2, "num_experts_per_tok": 1, "vocab_size": 8}
    return json.dumps(usual | changes)


def gguf(tensors, keys, rest=b""):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys) + rest


def layers(*entries, shape="[1, 8, 8]"):
    return f"version = 1\ninput = {shape}\nlayers = [{', '.join(entries)}]"


def proto(field, content):
    return (
        bytes([field << 3 | 2, *(len(content) >> shift & 127 | 128 for shift in (0, 7, 14, 21)), 0]) + content
    )


# What is past the limit: the command, its file's content, and words of the message. The file is the one that
# the command names, unless a fourth item names another.
PAST_A_LIMIT = {
    "scenario": (SCENARIO, lambda: padded("#", MIB + 1), "limit of 1.00 MiB"),
    "endless input": ("predict /dev/zero", str, "limit of 1.00 MiB"),
    "JSON nesting": (SCENARIO, lambda: '{"a":' * 100_000, "limit of 64 levels"),
    "TOML nesting": (SCENARIO, lambda: "a = " + "[" * 100_000, "limit of 64 levels"),
    "TOML dots": (SCENARIO, lambda: 'a = ["""\n#""", {' + "a." * 400_000 + "a = 1}]", "limit of 64 levels"),
    "TOML tables": (SCENARIO, lambda: repeated("[t#.a]", 80_000, "\n"), "tables than the limit of 40,000"),
    "JSON values": (SCHEDULE, lambda: "[" + "0," * 30 * MIB, "values than the limit of 4,194,304"),
    "batch": ("predict --model gpt2 --batch 1000000001", str, "1 to 1000000000"),
    "GPUs": ("predict --model gpt2 --set machine.gpu_count=17", str, "1 to 16"),
    "steps": ("predict --model gpt2 --batch 1000000 --set plan.slice=1", str, "limit of 2000000 steps"),
    "profile": (PROFILE, lambda: padded("#", MIB + 1), "limit of 1.00 MiB"),
    "schedule": (SCHEDULE, lambda: padded("{", 64 * MIB + 1), "limit of 64.0 MiB"),
    "engine config": (ENGINE, lambda: padded("{", MIB + 1), "limit of 1.00 MiB"),
    "patterns": (
        "predict --model gpt2 --engine llama.cpp --args '-ot " + "a=CPU," * 513 + "'",
        str,
        "512 rules",
    ),
    "range": ("sweep --model gpt2 --vary job.batch=1..20001", str, "limit of 20,000 points"),
    "grid": ("sweep --model gpt2 --vary job.batch=1..200 --vary job.prompt=1..101", str, "limit of 20,000"),
    "config": ("model f.json", lambda: padded("{", 4 * MIB + 1), "limit of 4.00 MiB"),
    "blocks": ("model f.json", lambda: config(num_hidden_layers=1025), "1 to 1024"),
    "experts": ("model f.json", lambda: config(num_local_experts=4097), "to 4096"),
    "width": ("model f.json", lambda: config(hidden_size=2**22 + 2), "1 to 4194304"),
    "parameters": (
        "model f.json",
        lambda: config(hidden_size=2**22, head_dim=64, intermediate_size=2**22, num_hidden_layers=9),
        "limit is 1e+14",
    ),
    "index": ("model f.index.json", lambda: padded("{", 64 * MIB + 1), "limit of 64.0 MiB"),
    "shards": (
        "model f.index.json",
        lambda: '{"weight_map": {' + repeated('"#": "#"', 10_001) + "}}",
        "limits are 1 and 10000",
    ),
    "safetensors": (
        "model f.safetensors",
        lambda: padded(struct.pack("<Q", 16 * MIB), 99 * MIB),
        "limit of 16.0 MiB",
    ),
    "GGUF header": (
        "model f",
        lambda: padded(gguf(0, 1, struct.pack("<QIQ", 0, 8, 128 * MIB)), 999 * MIB),
        "limit of 128 MiB",
    ),
    "GGUF tensors": ("model f", lambda: gguf(10**6 + 1, 0), "limits are 1000000 and 4096"),
    "GGUF keys": ("model f", lambda: gguf(0, 4097), "limits are 1000000 and 4096"),
    "ONNX": ("model f.onnx", lambda: padded("\b", 2048 * MIB + 1), "limit of 2 GiB"),
    "ONNX fields": ("model f.onnx", lambda: proto(7, b"\x20\0" * 1_000_001), "limit of a million"),
    "ONNX axes": ("model f.onnx", lambda: proto(7, proto(5, b"\b\1" * 9)), "8 axes"),
    "layer list": ("model f.toml", lambda: padded("#", 4 * MIB + 1), "limit of 4.00 MiB"),
    "layers": (
        "model f.toml",
        lambda: layers("{repeat = 999, layers = [{repeat = 999, layers = []}]}"),
        "limit of 20000 layers",
    ),
    "layer name": (
        "model f.toml",
        lambda: layers('{type = "relu", name = "' + "a" * 1025 + '"}'),
        "limit of 1,024 letters",
    ),
    "layer inputs": (
        "model f.toml",
        lambda: layers('{type = "add", from = [' + '"input",' * 257 + "]}"),
        "limit of 256",
    ),
    "activation": (
        "model f.toml",
        lambda: layers('{type = "relu"}', shape="[2001, 1000, 1000]"),
        "limits are 1 and 2e+09",
    ),
    "tokenizer": (TOKENIZER, lambda: padded("{", 64 * MIB + 1), "limit of 64.0 MiB", "tokenizer.json"),
    "token id": (TOKENIZER, lambda: '{"model": {"vocab": {"a": 1048576}}}', "0 to 1048575", "tokenizer.json"),
    "NumPy header": (
        "run --model small-cnn --device cpu --data f.npy",
        lambda: padded(b"\x93NUMPY\2\0\0\0\1", MIB),
        "limit of 64 KiB",
    ),
    "catalogue": ("list gpus", lambda: padded("#", 4 * MIB + 1), "limit of 4.00 MiB", "gpus.csv"),
    "CSV": ("validate f.csv", lambda: padded(GEMM, 32 * MIB + 1), "limit of 32.0 MiB"),
    "CSV rows": ("validate f.csv", lambda: GEMM + "a\n" * 15 * MIB, "rows than the limit of 200,000"),
    "CSV columns": ("validate f.csv", lambda: GEMM + "a," * 15 * MIB, "columns than the limit of 1,000"),
    "runs": ("validate f.jsonl", lambda: padded("{", 16 * MIB + 1), "limit of 16.0 MiB"),
    "rows of runs": ("validate f.jsonl", lambda: "{}\n" * 5 * MIB, "rows than the limit of 10,000"),
    "llama-bench": (BENCH, lambda: padded("| t/s |", 4 * MIB + 1), "limit of 4.00 MiB"),
    "llama-bench tests": (BENCH, lambda: "| t/s |\n" + "| 1 |\n" * 600_000, "tests than the limit of 64"),
    "trace nesting": ("profile f", lambda: '[{"args":' + "[" * 100_000, "limit of 64 levels"),
    "trace event": ("profile f", lambda: '[{"name": "' + "a" * 40 * MIB, "limit of 16.0 MiB for one event"),
    "trace name": ("profile f", lambda: f"[{SPAN % ('a' * 65537, 1)}]", "limit of 64.0 KiB for a name"),
    "trace lanes": (
        "replay f",
        lambda: "[" + ",".join(SPAN % ("a", n) for n in range(100_001)),
        "limit of 100000 lanes",
    ),
    "trace expansion": (
        "profile f",
        lambda: gzip.compress(b"[") + gzip.compress(b" " * MIB) * 2000,
        "limit of 200 times",
    ),
    "UTF-16 trace": ("profile f", lambda: padded(b"\xff\xfe", 1024 * MIB + 1), "limit of 1.00 GiB"),
}

NEWER = {
    "scenario": (SCENARIO, "version = 2\nnovelty = 1"),
    "profile": (PROFILE, 'format = "spillcast-profile"\nversion = 2\nnovelty = 1'),
    "schedule": (SCHEDULE, '{"format": "spillcast-schedule", "version": 2, "novelty": 1}'),
    "trace": ("profile f", '[{"ph": "M", "name": "spillcast", "pid": 0, "tid": 0, "args": {"version": 2}}]'),
    "layer list": ("model f.toml", "version = 2\nnovelty = 1\nlayers = []"),
    "catalogue": ("list models", '{"version": 2}\n{"novelty": 1}', "models.jsonl"),
}


@pytest.fixture
def refusal(spillcast, tmp_path):
    def refusal(command, content, name=None):
        words = shlex.split(command)
        path = tmp_path / (name or next((word for word in words if word.startswith("f.")), "f"))
        start, size = content if isinstance(content, tuple) else padded(content, 0)
        path.write_bytes(start)
        os.truncate(path, max(size, len(start)))
        shutil.copytree(tmp_path / "tiny", tmp_path, dirs_exist_ok=True)
        result = spillcast(words)
        path.unlink()
        assert result.returncode == 2, result.stderr
        return result.stderr

    return refusal


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_by_that_limit(refusal, case):
    command, content, limit, *name = PAST_A_LIMIT[case]
    assert limit in refusal(command, content(), *name)


def test_a_folder_of_too_many_traces_is_refused(refusal, tmp_path):
    for number in range(10_001):
        (tmp_path / f"{number}.json").write_text("[]")
    assert "limit of 10000 files" in refusal("profile .", "")


@pytest.mark.parametrize("case", NEWER)
def test_a_file_of_a_newer_version_says_so(refusal, case):
    assert "format version 2 is newer than this spillcast" in refusal(*NEWER[case])


def test_thousands_of_slices_take_no_quadratic_time(spillcast, root):
    flags = "--percent 20 70 0 100 100 0 --num-gpu-batches 8192 --cpu-cache-compute --prompt-len 8"
    model = root / "tests/data/oracles/opt"
    result = spillcast(["predict", "--model", model, "--output", "2", "--engine", "flexgen", "--args", flags])
    assert result.returncode == 0, result.stderr
