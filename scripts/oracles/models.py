"""Logits and greedy tokens from transformers, for tiny random models and for real ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

VOCABULARY = 101
PROMPT_TOKENS = 11
NEW_TOKENS = 8
REAL_PROMPT = "The capital of France is"

# Leads that the best token and the last chosen expert must have, so that rounding cannot change a choice.
TOKEN_MARGIN = 0.08
EXPERT_MARGIN = 0.01

CAUSAL_MODEL: Any = transformers.AutoModelForCausalLM
PLAIN_PYTORCH = {"attn_implementation": "eager", "experts_implementation": "eager"}


@dataclass(frozen=True)
class Family:
    config: dict[str, Any]
    stored_as: torch.dtype = torch.float32
    shard_size: str = "1GB"


def rope(theta: float, **scaling: Any) -> dict[str, Any]:
    return {"rope_parameters": {"rope_type": "default", "rope_theta": theta, **scaling}}


SIZES = {"hidden_size": 36, "num_hidden_layers": 3, "num_attention_heads": 6, "max_position_embeddings": 64}
LLAMA_LIKE = {**SIZES, "intermediate_size": 43, "num_key_value_heads": 2, "rms_norm_eps": 1e-3}
# The wavelengths are 6.3, 23 and 85 positions: one is kept, one blended and one stretched.
LLAMA3_ROPE = rope(
    50.0,
    rope_type="llama3",
    factor=8.0,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
    original_max_position_embeddings=32,
)
FAMILIES = {
    "gpt2": Family({"n_embd": 36, "n_layer": 3, "n_head": 4, "n_positions": 64, "n_inner": 43}),
    "opt": Family({**SIZES, "ffn_dim": 43, "word_embed_proj_dim": 36}, torch.float16),
    "llama": Family({**LLAMA_LIKE, **LLAMA3_ROPE}, shard_size="50KB"),
    "mistral": Family({**LLAMA_LIKE, **rope(100.0), "sliding_window": 5}),
    "qwen2": Family({**LLAMA_LIKE, **rope(200.0), "tie_word_embeddings": True}),
    "qwen3": Family({**LLAMA_LIKE, **rope(300.0), "head_dim": 10}, torch.bfloat16),
    "mixtral": Family(
        {
            **LLAMA_LIKE,
            **rope(100.0),
            "intermediate_size": 11,
            "num_local_experts": 4,
            "num_experts_per_tok": 2,
        }
    ),
    "qwen3_moe": Family(
        {
            **LLAMA_LIKE,
            **rope(100.0),
            "head_dim": 10,
            "moe_intermediate_size": 13,
            "num_experts": 7,
            "num_experts_per_tok": 3,
            "norm_topk_prob": True,
        },
        torch.bfloat16,
    ),
}


def load(folder: Path) -> Any:
    return CAUSAL_MODEL.from_pretrained(folder, dtype=torch.float32, **PLAIN_PYTORCH)


def continue_greedily(model: Any, prompts: torch.Tensor) -> torch.Tensor:
    """Returns logits as [sequence, step, token]."""
    steps = []
    with torch.no_grad():
        for _ in range(NEW_TOKENS):
            steps.append(model(prompts, use_cache=False).logits[:, -1])
            prompts = torch.cat([prompts, steps[-1].argmax(-1, keepdim=True)], dim=1)
    return torch.stack(steps, dim=1)


def margin(scores: torch.Tensor, chosen: int) -> float:
    best = scores.topk(chosen + 1).values
    return float((best[..., -2] - best[..., -1]).min())


def rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 5) for value in values.tolist()]


def randomize(model: Any, stored_as: torch.dtype) -> None:
    """The library's own start, with tiny weights, unit norms and no biases, would hide most mistakes."""
    for name, parameter in model.named_parameters():
        noise = torch.randn_like(parameter)
        if name.endswith("bias"):
            values = 0.2 * noise
        elif parameter.dim() == 1:
            values = 1 + 0.3 * noise
        else:
            values = 0.25 * noise
        parameter.data = values.to(stored_as).float()


def choices_are_clear(model: Any, prompts: torch.Tensor) -> bool:
    expert_margins = [EXPERT_MARGIN]

    def watch(router: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        expert_margins.append(margin(inputs[0] @ router.weight.T, model.config.num_experts_per_tok))

    routers = [module for name, module in model.named_modules() if name.endswith(".gate")]
    hooks = [router.register_forward_pre_hook(watch) for router in routers]
    logits = continue_greedily(model, prompts)
    for hook in hooks:
        hook.remove()
    varied = all(len(set(tokens)) > NEW_TOKENS / 2 for tokens in logits.argmax(-1).tolist())
    return varied and margin(logits, 1) >= TOKEN_MARGIN and min(expert_margins) >= EXPERT_MARGIN


def make_tiny(name: str, folder: Path) -> dict[str, Any]:
    """Saves a checkpoint, and answers from what was saved."""
    family = FAMILIES[name]
    config = transformers.AutoConfig.for_model(
        name, vocab_size=VOCABULARY, bos_token_id=None, eos_token_id=None, pad_token_id=None, **family.config
    )
    model = CAUSAL_MODEL.from_config(config, **PLAIN_PYTORCH).eval()
    for seed in range(1000):
        torch.manual_seed(seed)
        randomize(model, family.stored_as)
        prompts = torch.randint(VOCABULARY, (2, PROMPT_TOKENS))
        if choices_are_clear(model, prompts):
            break
    else:
        raise RuntimeError(f"{name}: no seed gives clear margins")
    model.to(family.stored_as).save_pretrained(folder, max_shard_size=family.shard_size)
    (folder / "generation_config.json").unlink(missing_ok=True)
    logits = continue_greedily(load(folder), prompts)
    return {
        "seed": seed,
        "prompts": prompts.tolist(),
        "tokens": logits.argmax(-1).tolist(),
        "logits": [rounded(first) for first in logits[:, 0]],
    }


def answer_real(folder: Path) -> dict[str, Any]:
    """Samples the 20 largest logits and every 100th."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    prompt = tokenizer.encode(REAL_PROMPT).ids
    logits = continue_greedily(load(folder), torch.tensor([prompt]))[0]
    tokens = logits.argmax(-1).tolist()
    sample = sorted({*logits[0].topk(20).indices.tolist(), *range(0, logits.shape[1], 100)})
    return {
        "text": REAL_PROMPT,
        "prompt": prompt,
        "tokens": tokens,
        "continuation": tokenizer.decode(tokens, skip_special_tokens=False),
        "logit_ids": sample,
        "logits": rounded(logits[0, sample]),
    }
