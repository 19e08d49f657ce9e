#!/usr/bin/env python3
"""Checks that the real llama.cpp accepts the commands that `spillcast plan --for llama.cpp` prints.

It writes two tiny random models, one with routed experts, and plans them for GPUs that are too small. Each
command of each plan is then run as printed: llama-bench to its end, and llama-server until it has loaded the
model. Needs numpy and gguf, and those programs on the PATH. The exit status is 1 if one is refused.
"""

import argparse
import itertools
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np
from measuring import spillcast

BLOCKS, WIDTH, INNER, HEADS, VOCABULARY = 12, 256, 512, 4, 256
# What a GPU is charged before it holds anything.
CONTEXT_MIB = 375
MACHINES = (
    ["--gpu", "rtx-3090", "--set", f"machine.gpu_memory={CONTEXT_MIB + 14}MiB"],
    [
        "--gpu",
        "rtx-3090",
        "--set",
        f"machine.gpu_memory={CONTEXT_MIB + 9}MiB",
        "--set",
        "machine.gpu_count=2",
    ],
    ["--gpu", "none"],
)
COMMANDS = (
    ["--prompt", "64", "--output", "8"],
    ["--prompt", "32", "--output", "2", "--args", "llama-bench -r 1 -fa 1 -ngl 3"],
)


def write_model(path: Path, experts: int) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("llama")
    writer.add_token_list(["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(VOCABULARY))])
    writer.add_token_types([2, 3, 3, *[6] * VOCABULARY])
    writer.add_context_length(2048)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER)
    writer.add_block_count(BLOCKS)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    block: dict[str, tuple[int, ...]] = {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,)}
    block |= dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), (WIDTH, WIDTH))
    for name, shape in {"gate": (INNER, WIDTH), "up": (INNER, WIDTH), "down": (WIDTH, INNER)}.items():
        block |= {f"ffn_{name}_exps": (experts, *shape)} if experts else {f"ffn_{name}": shape}
    if experts:
        writer.add_expert_count(experts)
        writer.add_expert_used_count(2)
        block["ffn_gate_inp"] = (experts, WIDTH)
    table = (VOCABULARY + 3, WIDTH)
    shapes: dict[str, tuple[int, ...]] = {"token_embd": table, "output_norm": (WIDTH,), "output": table}
    shapes |= {f"blk.{layer}.{name}": size for layer in range(BLOCKS) for name, size in block.items()}
    generator = np.random.default_rng(1)
    for name, size in shapes.items():
        plain = len(size) == 1 or name.endswith("gate_inp")
        writer.add_tensor(f"{name}.weight", generator.normal(0, 0.02, size).astype("f4" if plain else "f2"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def refusal(command: str, folder: Path) -> str:
    """The end of the program's output, or nothing if it ran."""
    is_server = "llama-server" in command
    if is_server:
        # A socket in our own folder takes no port.
        (folder / "server.sock").unlink(missing_ok=True)
        command += " --host " + shlex.quote(str(folder / "server.sock"))
    with subprocess.Popen(
        "exec " + command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        log = ""
        for line in process.stdout or ():
            log += line
            if is_server and "server is listening" in line:
                process.kill()
                return ""
        return "" if process.wait() == 0 and not is_server else log[-600:]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    refused = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands: set[str] = set()
        for experts in (0, 4):
            model = folder / f"it's {experts} experts.gguf"
            write_model(model, experts)
            for machine, job in itertools.product(MACHINES, COMMANDS):
                search = [
                    "--for",
                    "llama.cpp",
                    "--margin",
                    "0",
                    "--no-advice",
                    "--set",
                    "machine.cpu_cores=2",
                ]
                plan = spillcast("plan", "--model", model, *search, *machine, *job)
                commands |= {choice["command"] for choice in [plan["best"], *plan["alternatives"]]}
        for command in sorted(commands):
            log = refusal(command, folder)
            refused += bool(log)
            print("REFUSED" if log else "ok", command, log, flush=True)
    print(f"{len(commands) - refused} of {len(commands)} commands ran")
    sys.exit(refused > 0)


if __name__ == "__main__":
    main()
