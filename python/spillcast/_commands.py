import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _native
from ._errors import BadInput, SpillcastWarning
from ._question import Path, Scenario, as_text, key_of, plan_keys, question_of, with_hub_model

Answer = dict[str, Any]
Goal = Literal["latency", "throughput"]


def answer_of(text: bytes) -> Answer:
    answer: Answer = json.loads(text.decode(errors="replace"))
    for warning in answer.get("warnings", []):
        warnings.warn(warning, SpillcastWarning, stacklevel=3)
    return answer


def names_of(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def search_of(
    goal: Goal, keep: list[str], for_engine: str | None = None, margin: int | str | None = None
) -> _native.Search:
    if goal not in ("latency", "throughput"):
        raise BadInput(f"goal: unknown goal {goal!r}\n  Use latency or throughput.")
    size = "" if margin is None else margin if isinstance(margin, str) else f"{margin} B"
    return _native.Search(goal == "throughput", for_engine or "", size, keep)


def search_if_best(
    best: bool, goal: Goal, settings: Mapping[str, Any] | None, for_engine: str | None = None
) -> _native.Search | None:
    if best or for_engine:
        return search_of(goal, plan_keys(settings), for_engine)
    if goal != "latency":
        raise BadInput("goal: it steers a search, and there is none\n  Add best=True.")
    return None


def path_of(path: Path | None) -> bytes:
    return b"" if path is None else os.fsencode(path)


def predict(
    scenario: Scenario = None,
    *,
    settings: Mapping[str, Any] | None = None,
    here: bool = False,
    best: bool = False,
    goal: Goal = "latency",
    trace: Path | None = None,
    **keys: Any,
) -> Answer:
    """Says whether a job fits, how fast it runs and what limits it.

    `scenario` is a TOML or JSON file, or the same tables as a dict. `settings` overrides any of its keys,
    as in `{"machine.ram_kind": "DDR5-5600"}`, and so do the keywords `model`, `weights`, `gpu`, `ram`,
    `pcie`, `batch`, `prompt`, `output`, `engine`, `args` and the other flags of the command. `here` reads
    the rest of the machine from this computer. `best` searches for a plan first. `trace` writes the
    predicted timeline.
    """
    question = with_hub_model(question_of(scenario, settings, here, keys))
    search = search_if_best(best, goal, settings)
    return answer_of(_native.predict(question, search, path_of(trace)))


def plan(
    scenario: Scenario = None,
    *,
    settings: Mapping[str, Any] | None = None,
    here: bool = False,
    for_engine: str | None = None,
    goal: Goal = "latency",
    margin: int | str | None = None,
    keep: Iterable[str] = (),
    target: float | None = None,
    **keys: Any,
) -> Answer:
    """Finds the fastest way to run a job: `best`, `alternatives` and `advice`.

    The question is put as to `predict`. `for_engine` searches only what that program can do, and gives
    its `command`. `margin` is the memory to leave free, in bytes or as "1 GiB". The keys in `keep`, and
    the `plan` keys of `settings`, are not searched. `target` is the tokens a second that the advice
    should reach.
    """
    question = with_hub_model(question_of(scenario, settings, here, keys))
    search = search_of(goal, names_of(keep) + plan_keys(settings), for_engine, margin)
    return answer_of(_native.plan(question, search, target))


def sweep(
    scenario: Scenario = None,
    vary: Mapping[str, Iterable[Any] | str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    here: bool = False,
    best: bool = False,
    for_engine: str | None = None,
    goal: Goal = "latency",
    plot: Path | None = None,
    **keys: Any,
) -> list[Answer]:
    """Predicts every combination of the values in `vary`. Its rows go straight into `pandas.DataFrame`.

    `vary` maps keys to their values, or to a range as the command takes it: `{"job.batch": [1, 8, 64],
    "machine.ram": "32GiB..256GiB:x2"}`. A row has the varied keys, and then those of a prediction. One
    that does not fit has `fits` false. `plot` writes an SVG.
    """
    question = with_hub_model(question_of(scenario, settings, here, keys))
    variations = [
        (key_of(key), values if isinstance(values, str) else [as_text(key_of(key), one) for one in values])
        for key, values in (vary or {}).items()
    ]
    search = search_if_best(best, goal, settings, for_engine)
    answer = answer_of(_native.sweep(question, variations, search, path_of(plot)))
    return [point["vary"] | point for point in answer["points"]]


def profile(trace: Path, *, recorded_on: str | None = None, top: int = 10) -> Answer:
    """Says where the time of a PyTorch, Nsight Systems or Chrome trace went: `devices` and `findings`.

    `trace` may be a folder with a file for each rank. `recorded_on` names the GPU where the trace does
    not.
    """
    return answer_of(_native.profile(path_of(trace), recorded_on or "", top))


def replay(
    trace: Path,
    *,
    speed: Mapping[str, float] | None = None,
    gpu: str | None = None,
    pcie: str | None = None,
    fix: Iterable[str] = (),
    recorded_on: str | None = None,
    out: Path | None = None,
) -> Answer:
    """Simulates a trace again with changes: `measured_s` and `replayed_s`.

    `speed={"link": 2}` doubles the link. `gpu` and `pcie` name other hardware. `fix` takes findings of
    `profile` as fixed. `out` writes the result as a trace.
    """
    speeds = [(part, as_text(part, times)) for part, times in (speed or {}).items()]
    fixes = names_of(fix)
    return answer_of(
        _native.replay(path_of(trace), speeds, gpu or "", pcie or "", fixes, recorded_on or "", path_of(out))
    )
