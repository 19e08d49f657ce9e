#!/usr/bin/env python3
"""Times the cpu device's decoding against the disk, accelerate's disk offload and llama.cpp, taking turns.

Needs torch, transformers, accelerate and llama-bench, and a quiet machine for about a minute.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measuring import output_of, probe_disk, spillcast

ROUNDS = 3
STREAMED_TOKENS = 8
RESIDENT_TOKENS = 64


def bytes_read_from_disk() -> int:
    return int(Path("/proc/self/io").read_text().split("read_bytes:")[1].split()[0])


def drop_from_page_cache(folders: list[Path]) -> None:
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def accelerate_decoder(model: Path, offload: Path) -> Callable[[], tuple[float, float]]:
    """Returns a function that gives tokens per second, and the bytes that the disk gave for each."""
    import torch
    from accelerate import disk_offload
    from transformers import AutoModelForCausalLM

    network = AutoModelForCausalLM.from_pretrained(model).eval()
    disk_offload(network, offload, execution_device=torch.device("cpu"))

    def decode() -> tuple[float, float]:
        seconds = 0.0
        with torch.no_grad():
            step = network(torch.tensor([[1, 2, 3]]), use_cache=True)
            first_byte = bytes_read_from_disk()
            for _ in range(STREAMED_TOKENS):
                # A model larger than RAM would find nothing cached. The dropping itself is not timed.
                drop_from_page_cache([offload])
                start = time.perf_counter()
                step = network(step.logits[:, -1:].argmax(-1), past_key_values=step.past_key_values)
                seconds += time.perf_counter() - start
        return STREAMED_TOKENS / seconds, (bytes_read_from_disk() - first_byte) / STREAMED_TOKENS

    return decode


def show(name: str, ratios: list[float]) -> None:
    print(f"{name}: {statistics.median(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f})")


def streamed(model: Path, scratch: Path) -> None:
    theirs = accelerate_decoder(model, scratch / "offload")
    weight_bytes = spillcast("model", model)["weight_bytes"]
    of_disk, of_accelerate = [], []
    for _ in range(ROUNDS):
        disk_rate = probe_disk(scratch / "disk.toml", scratch)
        ours = spillcast(
            "run",
            "--device=cpu",
            "--model",
            model,
            "--tokens=1,2,3",
            "--output",
            STREAMED_TOKENS + 1,
            "--budget=200MiB",
            "--set=plan.weights=disk",
        )["decode_tokens_per_s"]
        rate, read = theirs()
        print(
            f"spillcast {ours:.2f} tokens/s; accelerate {rate:.2f}, "
            f"reading {read / weight_bytes:.2f} of the weights for each; disk {disk_rate / 1e9:.2f} GB/s"
        )
        of_disk.append(ours * weight_bytes / disk_rate)
        of_accelerate.append(ours / rate)
    show("streamed decoding over the probed disk rate", of_disk)
    show("streamed decoding over accelerate's", of_accelerate)


def resident(gguf: Path, same_model: list[str], bench: str) -> None:
    threads = len(os.sched_getaffinity(0))
    ratios = []
    for _ in range(ROUNDS):
        ours = spillcast("run", "--device=cpu", *same_model, "--prompt=0", "--output", RESIDENT_TOKENS)[
            "decode_tokens_per_s"
        ]
        command = [bench, "-m", gguf, "-p", 0, "-n", RESIDENT_TOKENS, "-t", threads, "-r", 1, "-o", "json"]
        theirs = json.loads(output_of(command).stdout)[0]["avg_ts"]
        print(f"spillcast {ours:.1f} tokens/s; llama.cpp {theirs:.1f}")
        ratios.append(ours / theirs)
    show("resident decoding over llama.cpp's", ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="a Hugging Face model with tied embeddings, to stream from its disk"
    )
    parser.add_argument("gguf", type=Path, help="an f16 GGUF file, for llama.cpp")
    parser.add_argument("name", help="the same model as the GGUF file, as a catalogue name or a config.json")
    parser.add_argument("--dir", type=Path, default=Path("/var/tmp"), help="a folder on the model's disk")
    parser.add_argument("--llama-bench", default="llama-bench")
    options = parser.parse_args()
    resident(options.gguf, ["--model", options.name, "--weights=fp16"], options.llama_bench)
    with tempfile.TemporaryDirectory(dir=options.dir) as scratch:
        streamed(options.folder, Path(scratch))


if __name__ == "__main__":
    main()
