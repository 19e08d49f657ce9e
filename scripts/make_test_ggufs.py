#!/usr/bin/env python3
"""Writes the GGUF files that benchmarks/llama_cpp_check.py times: two models, in three weight types each.

One is SmolLM2-135M, the other a seeded random Llama of 490M parameters. Neither file has a tokenizer, which
llama-bench does not need. Needs numpy, gguf, torch and safetensors, and llama-quantize on the PATH.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Config = dict[str, Any]
Tensors = Iterator[tuple[str, NDArray[np.float32]]]

TYPES = ("f16", "q8_0", "q4_0")
RANDOM_LLAMA = {
    "hidden_size": 1536,
    "intermediate_size": 4096,
    "num_hidden_layers": 16,
    "num_attention_heads": 12,
    "num_key_value_heads": 4,
    "vocab_size": 28672,
    "max_position_embeddings": 4096,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000,
}


def random_tensors(config: Config) -> Tensors:
    generator = np.random.default_rng(1)
    width, inner, vocabulary = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    kv_width = width * config["num_key_value_heads"] // config["num_attention_heads"]
    block = {
        **dict.fromkeys(("attn_norm", "ffn_norm"), (width,)),
        **dict.fromkeys(("attn_q", "attn_output"), (width, width)),
        **dict.fromkeys(("attn_k", "attn_v"), (kv_width, width)),
        **dict.fromkeys(("ffn_gate", "ffn_up"), (inner, width)),
        "ffn_down": (width, inner),
    }
    shapes = {"token_embd": (vocabulary, width), "output_norm": (width,), "output": (vocabulary, width)}
    for layer in range(config["num_hidden_layers"]):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in block.items()}
    for name, shape in shapes.items():
        noise = (generator.random(shape, np.float32) - np.float32(0.5)) * np.float32(0.05)
        yield f"{name}.weight", noise + np.float32(len(shape) == 1)


def stored_tensors(folder: Path, config: Config) -> Tensors:
    from safetensors.torch import load_file  # slow to import

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(folder / "model.safetensors").items():
        values = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring columns, where transformers rotates the two halves of a head.
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        yield str(names.get_name(name, try_suffixes=(".weight",))), values


def write_gguf(path: Path, config: Config, tensors: Tensors) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    for name, values in tensors:
        writer.add_tensor(name, values if values.ndim == 1 else values.astype(np.float16))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_types(stem: Path, config: Config, tensors: Tensors) -> None:
    original = Path(f"{stem}-{TYPES[0]}.gguf")
    write_gguf(original, config, tensors)
    for kind in TYPES[1:]:
        command = ["llama-quantize", str(original), f"{stem}-{kind}.gguf", kind, "1"]
        subprocess.run(command, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smollm2", type=Path, help="the model's folder, from scripts/fetch_test_models.py")
    parser.add_argument("folder", type=Path, help="where the files go")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    config = json.loads((options.smollm2 / "config.json").read_text())
    write_types(options.folder / "smollm2-135m", config, stored_tensors(options.smollm2, config))
    write_types(options.folder / "random-490m", RANDOM_LLAMA, random_tensors(RANDOM_LLAMA))


if __name__ == "__main__":
    main()
