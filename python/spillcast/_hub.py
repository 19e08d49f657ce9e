"""Brings what describes a Hugging Face model into that library's cache, where spillcast looks. No weights."""

import re
import warnings
from collections.abc import Container
from pathlib import Path

from ._errors import SpillcastWarning

REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(\w+(?:-\w+)?))?", re.ASCII)
FILE_ENDINGS = (".json", ".gguf", ".safetensors", ".onnx", ".toml")
# What llama.cpp takes from a repository of GGUF files where no type is named.
USUAL_TYPE = "Q4_K_M"


def settings_for(name: str, given: Container[str] = ()) -> dict[str, str]:
    """Returns the settings that stand in for `name`, if any. Keys that are `given` stay as they are."""
    match = REPOSITORY.fullmatch(name)
    if not match or Path(name).exists() or name.lower().endswith(FILE_ENDINGS):
        return {}
    try:
        found = fetch(match[1], match[2])
    except Exception as error:  # The library's errors differ between its releases, and so does its client.
        # The cache or the catalogue may know the model all the same.
        reason = str(error).strip().partition("\n")[0]
        warnings.warn(f"{name}: not fetched from Hugging Face: {reason}", SpillcastWarning, stacklevel=4)
        return {}
    if "model.weights" in given:
        found.pop("model.weights_size", None)
    return {key: value for key, value in found.items() if key == "model.name" or key not in given}


def fetch(repository: str, kind: str | None) -> dict[str, str]:
    # Importing it takes far longer than a prediction.
    import huggingface_hub

    if kind is None and not repository.lower().endswith("gguf"):
        huggingface_hub.hf_hub_download(repository, "config.json")
        return {}

    # A GGUF file's header lies with its weights. Its shape is that of the model it was made from.
    kind = kind or USUAL_TYPE
    info = huggingface_hub.model_info(repository, files_metadata=True)
    of_kind = re.compile(rf"(?!.*mmproj).*(^|[-./]){re.escape(kind)}(-\d+-of-\d+)?\.gguf", re.IGNORECASE)
    files = [file for file in info.siblings or [] if of_kind.fullmatch(file.rfilename)]
    if not files:
        raise LookupError(f"it has no GGUF file of type {kind}; name one as {repository}:TYPE")
    cached = [huggingface_hub.try_to_load_from_cache(repository, file.rfilename) for file in files]
    if all(isinstance(path, str) for path in cached):
        return {"model.name": min(map(str, cached))}
    base = info.card_data.get("base_model") if info.card_data else None
    if not base:
        raise LookupError("its card names no base model; download the GGUF file, and name that")
    base = base if isinstance(base, str) else base[0]
    if not base.lower().endswith("gguf"):
        settings_for(base)
    return {
        "model.name": base,
        "model.weights": kind.lower(),
        "model.weights_size": f"{sum(file.size or 0 for file in files)} B",
    }
