#!/usr/bin/env python3
"""Regenerates tests/data/oracles, the answers of PyTorch and Hugging Face that the executor must match.

Needs torch, transformers and tokenizers. Models are always evaluated in fp32, with no KV cache.

FAMILY/          a tiny random checkpoint. expected.json has two prompts, the logits after each, and the
                 greedy tokens that follow.
real/NAME.json   the same for a downloaded model and one prompt, with a sample of the logits, and the ids of
                 some texts.
tokenizers/      a small trained KIND.json of each kind, and expected.json with the ids of those texts.
saved/           the bytes that autograd saves in a training pass of some models. Needs torchvision.
training/        two CNNs in PyTorch: their first weights, gradients and trained weights, the data, and
                 expected.json with the losses and the logits.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

from fetch_test_models import DEFAULT_FOLDER, REPOSITORIES, fetch
from oracles import models, networks, saved, texts

ORACLES = Path(__file__).resolve().parent.parent / "tests" / "data" / "oracles"
PARTS = ["real", "tokenizers", "saved", "training"]


def write(path: Path, fields: dict[str, Any]) -> None:
    """One field to a line."""
    lines = (f'  "{key}": {json.dumps(value)}' for key, value in {"version": 1, **fields}.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def fresh_folder(name: str) -> Path:
    shutil.rmtree(ORACLES / name, ignore_errors=True)
    (ORACLES / name).mkdir(parents=True)
    return ORACLES / name


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", type=Path, default=DEFAULT_FOLDER, help="where downloads are kept")
    parser.add_argument("--only", choices=[*models.FAMILIES, *PARTS], nargs="+")
    arguments = parser.parse_args()
    for part in arguments.only or [*models.FAMILIES, *PARTS]:
        folder = fresh_folder(part)
        if part == "tokenizers":
            write(folder / "expected.json", texts.train_all(folder))
        elif part == "training":
            write(folder / "expected.json", networks.train_all(folder))
        elif part == "saved":
            write(folder / "expected.json", saved.measure_all())
        elif part == "real":
            for name, repository in REPOSITORIES.items():
                source = fetch(name, arguments.models)
                answers = {**models.answer_real(source), **texts.answer_real(source)}
                write(folder / f"{name}.json", {"repository": repository, **answers})
        else:
            write(folder / "expected.json", models.make_tiny(part, folder))
        print(folder)


if __name__ == "__main__":
    main()
