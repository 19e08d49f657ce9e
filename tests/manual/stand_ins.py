"""Small files under the names that the manual's commands use."""

import gzip
import json
import math
import shutil
import struct

from pages import ROOT, blocks_of

RECORDING = ROOT.parent / "shared/traces/v100_resnet50_2021.json.gz"
GPT2 = ROOT / "tests/data/oracles/gpt2"
GPT2_VOCABULARY = 4096
# Qwen3-30B-A3B, cut to four blocks.
SMALL_QWEN = {
    "block_count": 4,
    "context_length": 40960,
    "embedding_length": 2048,
    "feed_forward_length": 6144,
    "attention.head_count": 32,
    "attention.head_count_kv": 4,
    "attention.key_length": 128,
    "expert_count": 128,
    "expert_used_count": 8,
    "expert_feed_forward_length": 768,
    "vocab_size": 151936,
}
BENCH = """\
  Device 0: NVIDIA GeForce RTX 3090, compute capability 8.6, VMM: yes
| model         |     size | params | backend | ngl |  test |          t/s |
| ------------- | -------: | -----: | ------- | --: | ----: | -----------: |
| llama 7B Q4_0 | 3.56 GiB | 6.74 B | CUDA    |   0 | tg128 | 10.00 ± 0.10 |
"""
TEXTS = {
    "bench.json": BENCH,
    "box.toml": 'format = "spillcast-profile"\nversion = 1\n',
    "job.toml": '[model]\nname = "opt-1.3b"\n',
    "scenario.toml": '[model]\nname = "opt-125m"\n',
    "gpt2/config.json": json.dumps(
        json.loads((GPT2 / "config.json").read_text()) | {"vocab_size": GPT2_VOCABULARY}
    ),
    "gemm.csv": "gpu,dtype,m,n,k,seconds\nt4,fp16,1024,1024,1024,1e-4\n",
    "attention.csv": "gpu,dtype,heads,kv_heads,head_dim,q_len,kv_len,seconds\nl4,fp16,8,8,64,512,512,1e-4\n",
}
COPIES = {
    "desk.toml": "examples/machines/one-gpu.toml",
    "server.toml": "examples/machines/cpu-server.toml",
    "machines/desk.toml": "examples/machines/one-gpu.toml",
    "machines/server.toml": "examples/machines/cpu-server.toml",
    "gpt2/tokenizer.json": "tests/data/oracles/tokenizers/gpt2.json",
    "detector.onnx": "tests/sim/network/cases/unet-torchscript.onnx",
}


def gguf():
    """The metadata of a Q4_K_M file, with no tensors."""

    def text(value):
        return struct.pack("<Q", len(value)) + value.encode()

    counts = {f"qwen3moe.{key}": count for key, count in SMALL_QWEN.items()} | {"general.file_type": 15}
    head = struct.pack("<4sIQQ", b"GGUF", 3, 0, len(counts) + 1)
    family = text("general.architecture") + struct.pack("<I", 8) + text("qwen3moe")
    return head + family + b"".join(text(key) + struct.pack("<II", 4, count) for key, count in counts.items())


def gpt2_weights():
    """Zeros in the shapes of the tests' tiny GPT-2, with an embedding for each of the tokenizer's ids."""
    stored = (GPT2 / "model.safetensors").read_bytes()
    tensors = json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
    tensors.pop("__metadata__", None)
    end = 0
    for name, tensor in tensors.items():
        if name.endswith("wte.weight"):
            tensor["shape"][0] = GPT2_VOCABULARY
        start, end = end, end + 4 * math.prod(tensor["shape"])
        tensor.update(dtype="F32", data_offsets=[start, end])
    header = json.dumps(tensors).encode()
    return struct.pack("<Q", len(header)) + header + bytes(end)


def npy(*shape):
    """Bytes that count from 0 to 9, over and over."""
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    values = bytes(index % 10 for index in range(math.prod(shape)))
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + values


def stock(folder, trace):
    """`folder` is also the home folder. The manual's own samples of files are used as they stand."""
    files = {name: text.encode() for name, text in TEXTS.items()}
    files |= {name: (ROOT / source).read_bytes() for name, source in COPIES.items()}
    files |= dict.fromkeys(("model.gguf", "other.gguf", "models/Qwen3-30B-A3B-Q4_K_M.gguf"), gguf())
    files |= dict.fromkeys(("trace.json", "predicted.json", "measured.json"), trace.read_bytes())
    files |= dict.fromkeys(("x.npy", "test_x.npy"), npy(4, 3, 32, 32))
    files |= dict.fromkeys(("y.npy", "test_y.npy"), npy(4))
    files["gpt2/model.safetensors"] = gpt2_weights()
    files["trace.json.gz"] = gzip.compress(trace.read_bytes())
    files["runs.jsonl"] = blocks_of("docs/accuracy.md", "json")[0].encode()
    files[".config/spillcast/gpus.csv"] = blocks_of("docs/extending.md", "csv")[0].encode()
    files[".config/spillcast/models.jsonl"] = blocks_of("docs/models.md", "json")[0].encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "resnet50.json.gz").symlink_to(RECORDING)
    shutil.copytree(ROOT / "examples", folder / "examples")
