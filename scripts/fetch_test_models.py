#!/usr/bin/env python3
"""Downloads the real models that the tests run into build/models/NAME. Needs only huggingface_hub."""

import argparse
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

REPOSITORIES = {"gpt2": "openai-community/gpt2", "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct"}
FILES = ("config.json", "tokenizer.json", "model.safetensors")
DEFAULT_FOLDER = Path(__file__).resolve().parent.parent / "build" / "models"


def fetch(name: str, models: Path) -> Path:
    """Returns the model's folder. Files that are already there cost no request."""
    folder = models / name
    for file in FILES:
        if not (folder / file).exists():
            hf_hub_download(REPOSITORIES[name], file, local_dir=folder)
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"{' or '.join(REPOSITORIES)} (default: all)"
    )
    parser.add_argument("--into", type=Path, default=DEFAULT_FOLDER, metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(REPOSITORIES):
        parser.error(f"unknown model: {', '.join(sorted(unknown))}")
    status = 0
    for name in arguments.names or REPOSITORIES:
        try:
            print(fetch(name, arguments.into))
        except OSError as error:
            print(f"{REPOSITORIES[name]}: cannot be downloaded: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
