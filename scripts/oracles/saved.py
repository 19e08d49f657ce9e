"""What PyTorch's autograd saves for the backward pass, counted with saved_tensors_hooks."""

from collections.abc import Callable
from typing import Any

import torch
import torchvision
import transformers

TOKENS = 256


def saved_bytes(model: Any, loss: Callable[[], Any]) -> int:
    """Each storage counts once, and the model's own weights and buffers not at all."""
    own = {tensor.untyped_storage().data_ptr() for tensor in (*model.parameters(), *model.buffers())}
    storages = {}

    def pack(tensor: Any) -> Any:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        loss()
    return sum(storage.nbytes() for address, storage in storages.items() if address not in own)


def image_case(name: str, make: Callable[[], Any]) -> dict[str, Any]:
    model = make().train()
    images, labels = torch.randn(2, 3, 224, 224), torch.zeros(2, dtype=torch.int64)
    size = saved_bytes(model, lambda: torch.nn.functional.cross_entropy(model(images), labels))
    return {"settings": f"model.name={name} job.batch=2", "bytes": size}


def text_case(settings: str, config: Any, attention: str, dtype: Any = torch.float32) -> dict[str, Any]:
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation=attention, dtype=dtype)
    ids = torch.zeros(1, TOKENS, dtype=torch.int64)
    size = saved_bytes(model.train(), lambda: model(ids, labels=ids, use_cache=False).loss)
    return {"settings": f"{settings} job.sequence={TOKENS}", "bytes": size}


def measure_all() -> dict[str, Any]:
    torch.set_num_threads(1)
    # With dropout, PyTorch on a CPU leaves its fused attention and saves masks of floats, as no GPU does.
    gpt2 = {"attn_pdrop": 0, "resid_pdrop": 0, "embd_pdrop": 0}
    qwen = transformers.Qwen2Config(
        hidden_size=896,
        intermediate_size=4864,
        num_hidden_layers=2,
        num_attention_heads=14,
        num_key_value_heads=2,
        tie_word_embeddings=True,
    )
    cases = [
        image_case("resnet-50", torchvision.models.resnet50),
        image_case("resnet-18", torchvision.models.resnet18),
        image_case("vgg-16", torchvision.models.vgg16),
        text_case("model.name=gpt2 model.weights=fp32", transformers.GPT2Config(**gpt2), "sdpa"),
        text_case(
            "model.name=gpt2 model.weights=fp32 job.attention=plain", transformers.GPT2Config(**gpt2), "eager"
        ),
        text_case("model.name=qwen2.5-0.5b model.layers=2 model.weights=bf16", qwen, "sdpa", torch.bfloat16),
    ]
    return {"torch": torch.__version__, "transformers": transformers.__version__, "cases": cases}
