"""The `spillcast` command: the C++ program, once a model named by its Hugging Face id is at hand."""

import os
import signal
import sys
import warnings
from itertools import pairwise
from pathlib import Path

from . import _hub, _native
from ._errors import Error

PROGRAM = Path(__file__).parent / "bin" / "spillcast"
TAKE_A_MODEL = {"predict", "plan", "sweep", "run", "model", "view"}


def settings_in(words: list[str]) -> dict[str, str]:
    """Only as much of the command line as says which model is meant."""
    settings: dict[str, str] = {}
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for before, word in pairwise(words):
        if before == "model" and before == words[0]:
            settings["model.name"] = word
        elif before == "--set":
            key, _, value = word.partition("=")
            settings[key] = value
        elif before.startswith("--") and before[2:] in _native.short_keys:
            settings[_native.short_keys[before[2:]]] = word
        elif (
            before not in ("--trace", "--schedule")
            and word.endswith((".toml", ".json"))
            and Path(word).is_file()
        ):
            try:
                settings = dict(_native.settings_of((os.fsencode(word), [], False))) | settings
            except Error:
                continue  # The program says what is wrong with it.
    return settings


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    words = sys.argv[1:]
    if words and words[0] in TAKE_A_MODEL:
        given = settings_in(words)
        for key, value in _hub.settings_for(given.get("model.name", ""), given).items():
            words += ["--set", f"{key}={value}"]
    os.execv(PROGRAM, ["spillcast", *words])


if __name__ == "__main__":
    main()
