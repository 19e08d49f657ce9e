#!/usr/bin/env python3
"""Sets the CPU time and peak memory of a usual input beside those of one ten times as large.

benchmarks/scaling.py [CASE...]
"""

import json
import statistics
import struct
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import DOES_NOT_FIT, PROGRAM, cost_of

LLAMA = {"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "vocab_size": 32000}


def config(blocks: int) -> str:
    return json.dumps(LLAMA | {"model_type": "llama", "num_hidden_layers": blocks})


def layers(count: int) -> str:
    block = '{type = "conv", filters = 64, size = 3, padding = 1}, {type = "batch_norm"}, {type = "relu"},\n'
    listed = block * (count // 3) + '{type = "dense", outputs = 9}'
    return f"version = 1\ninput = [64, 32, 32]\nlayers = [{listed}]"


def onnx(nodes: int) -> bytes:
    def field(number: int, content: bytes) -> bytes:
        length = bytes(len(content) >> shift & 127 | 128 for shift in (0, 7, 14, 21))
        return bytes([number << 3 | 2]) + length + b"\0" + content

    shape = field(2, field(1, b"\b\1" + field(2, field(1, b"\b\1") + field(1, b"\b\x40"))))
    graph = b"".join(
        field(1, field(1, b"x%d" % n) + field(2, b"x%d" % (n + 1)) + field(4, b"Tanh")) for n in range(nodes)
    )
    return field(7, graph + field(11, field(1, b"x0") + shape) + field(12, field(1, b"x%d" % nodes)))


def safetensors(count: int) -> bytes:
    entries = {
        f"layers.{n}.w": {"dtype": "F32", "shape": [1], "data_offsets": [4 * n, 4 * n + 4]}
        for n in range(count)
    }
    header = json.dumps(entries).encode()
    return struct.pack("<Q", len(header)) + header + bytes(4 * count)


def gguf(count: int) -> bytes:
    key = struct.pack("<Q20sIQ3s", 20, b"general.architecture", 8, 3, b"new")
    tensors = b"".join(struct.pack("<Q12sIQIQ", 12, b"blk.%06d.w" % n, 1, 8, 0, 32 * n) for n in range(count))
    return b"GGUF" + struct.pack("<IQQ", 3, count, 1) + key + tensors + bytes(32 * count + 32)


def trace(count: int) -> str:
    kinds = [
        ("cudaMemcpyAsync", "gpu_memcpy", "Memcpy HtoD (Pageable -> Device)"),
        ("cudaLaunchKernel", "kernel", "gemm"),
    ]
    events = []
    for n in range(count // 2):
        call, category, name = kinds[n % 2]
        span = {"ph": "X", "dur": 8, "args": {"device": 0, "stream": 7, "correlation": n + 1, "bytes": 65536}}
        events.append(span | {"cat": "cuda_runtime", "name": call, "pid": 9, "tid": 9, "ts": 10 * n})
        events.append(span | {"cat": category, "name": name, "pid": 0, "tid": 7, "ts": 10 * n + 5})
    return json.dumps(events)


def times(rows: int) -> str:
    return "gpu,dtype,m,n,k,seconds\n" + "".join(
        f"t4,fp16,{n % 999 + 1},4096,4096,1e-3\n" for n in range(rows)
    )


def runs(rows: int) -> str:
    row = {"measured": {"total_s": 9}, "scenario": {"model": {"name": "opt-1.3b"}}}
    return "\n".join(json.dumps(row | {"machine_id": str(n // 4)}) for n in range(rows))


# The usual size, the file of a given size, and the command, in which N stands for the size.
CASES: dict[str, tuple[int, Callable[[int], str | bytes], str]] = {
    "blocks": (80, config, "predict --model f.json --ram 512GiB"),
    "blocks, llama.cpp": (80, config, "predict --model f.json --ram 512GiB --engine llama.cpp"),
    "blocks, training": (32, config, "predict --model f.json --ram 4TiB --set job.kind=train"),
    "tokens": (1000, str, "predict --model opt-30b --ram 512GiB --output N"),
    "layers": (500, layers, "predict --model f.toml --batch 64"),
    "layers, training": (500, layers, "predict --model f.toml --batch 64 --set job.kind=train"),
    "ONNX nodes": (1500, onnx, "predict --model f.onnx"),
    "safetensors tensors": (5000, safetensors, "model f.safetensors"),
    "GGUF tensors": (5000, gguf, "model f.gguf"),
    "events, profile": (30_000, trace, "profile f.json"),
    "events, replay": (30_000, trace, "replay f.json --pinned --copy-stream"),
    "events, compare": (30_000, trace, "compare f.json f.json"),
    "kernel times": (3000, times, "validate f.csv --json"),
    "runs": (30, runs, "validate f.jsonl --json"),
    "points": (30, str, "sweep --model opt-1.3b --vary job.prompt=1..N"),
}


def cost(size: int, content: Callable[[int], str | bytes], command: str) -> tuple[float, float]:
    """The median seconds of CPU time, and MiB."""
    words = command.replace("N", str(size)).split()
    with tempfile.TemporaryDirectory() as folder:
        data = content(size)
        name = next((word for word in words if word.startswith("f.")), "f")
        Path(folder, name).write_bytes(data.encode() if isinstance(data, str) else data)
        words = [str(Path(folder, word)) if word == name else word for word in words]
        taken = [cost_of([PROGRAM, *words], also_allowed=DOES_NOT_FIT)[0] for _ in range(5)]
    return statistics.median(run.cpu_s for run in taken), taken[0].peak_bytes / (1 << 20)


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        size, content, command = CASES[case]
        costs = (cost(factor * size, content, command) for factor in (1, 10))
        usual, large = (f"{seconds:6.3f} s {mebibytes:4.0f} MiB" for seconds, mebibytes in costs)
        print(f"{case:20} {size:6} {usual}   x 10: {large}", flush=True)
