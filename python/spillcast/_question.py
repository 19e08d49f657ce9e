"""Turns a scenario and keyword arguments into the file and settings that the library takes."""

import json
import os
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _hub, _native
from ._errors import BadInput

Path = str | os.PathLike[str]
Scenario = Path | Mapping[str, Any] | None


class Question(NamedTuple):
    file: bytes
    # Each is a key, a value, and what an error should call it.
    settings: list[tuple[str, bytes, str]]
    here: bool


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, as pandas hands them out, become Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def as_text(key: str, value: Any) -> str:
    value = plain(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if key == "engine.args" and isinstance(value, list | tuple):
        return shlex.join(map(str, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except (TypeError, ValueError):
        raise BadInput(f"{key}: {value!r} is not text, a number, a list or a dict") from None


def flattened(tables: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Takes {"machine": {"ram": "64GiB"}} and {"machine.ram": "64GiB"} alike."""
    settings = []
    for name, value in tables.items():
        if isinstance(value, Mapping) and "." not in name:
            settings += [(f"{name}.{key}", member) for key, member in value.items()]
        elif name != "version":
            settings.append((name, value))
    return settings


def key_of(keyword: str) -> str:
    """ "gpu" is short for "machine.gpu", as `--gpu` is."""
    return _native.short_keys.get(keyword, keyword)


def plan_keys(settings: Mapping[str, Any] | None) -> list[str]:
    """A search keeps these, as it does those of `--set`. A share may be set alone: plan.weights.gpu."""
    keys = [key.lower().split(".") for key, value in flattened(settings or {}) if value is not None]
    return [".".join(key[:2]) for key in keys if key[0] == "plan"]


def question_of(
    scenario: Scenario, settings: Mapping[str, Any] | None, here: bool, keywords: Mapping[str, Any]
) -> Question:
    if unknown := keywords.keys() - _native.short_keys.keys():
        raise TypeError(
            f"unexpected keyword argument {min(unknown)!r}: use one of {', '.join(_native.short_keys)}, "
            "or name any key as in settings={'machine.ram_kind': 'DDR5-5600'}"
        )
    is_file = scenario is not None and not isinstance(scenario, Mapping)
    given = flattened(scenario if isinstance(scenario, Mapping) else {}) + flattened(settings or {})
    given += [(key_of(keyword), value) for keyword, value in keywords.items()]
    return Question(
        os.fsencode(scenario) if is_file else b"",  # type: ignore[arg-type]
        [(key, os.fsencode(as_text(key, value)), key) for key, value in given if value is not None],
        here,
    )


def with_hub_model(question: Question) -> Question:
    """Fetches the shape of a model that is named by its Hugging Face id."""
    # A pipe can be read only once, and that is left to the command.
    file = question.file if os.path.isfile(question.file) else b""  # noqa: PTH113
    try:
        known = dict(_native.settings_of(Question(file, question.settings, here=False)))
    except BadInput:
        return question  # The command says what is wrong, if anything is once it has the whole question.
    found = _hub.settings_for(known.get("model.name", ""), known)
    return question._replace(settings=question.settings + [(k, os.fsencode(v), k) for k, v in found.items()])
