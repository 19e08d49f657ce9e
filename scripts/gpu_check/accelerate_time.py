"""Prints the seconds that accelerate's CPU offload takes to generate with opt-1.3b's shapes in fp16."""

import sys
import time

import accelerate
import torch
import transformers


def main() -> None:
    batch, prompt, output = (int(word) for word in sys.argv[1:])
    config = transformers.OPTConfig(
        hidden_size=2048, ffn_dim=8192, num_hidden_layers=24, num_attention_heads=32
    )
    model = transformers.AutoModelForCausalLM.from_config(config).half().eval()
    accelerate.cpu_offload(model, torch.device("cuda:0"))
    ids = torch.randint(3, config.vocab_size, (batch, prompt), device="cuda:0")
    for tokens in (2, output):  # the first warms up
        torch.cuda.synchronize()
        start = time.perf_counter()
        mask = torch.ones_like(ids)
        model.generate(
            ids, attention_mask=mask, do_sample=False, min_new_tokens=tokens, max_new_tokens=tokens
        )
        torch.cuda.synchronize()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
