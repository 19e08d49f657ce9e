from collections.abc import Sequence

__version__: str
short_keys: dict[str, str]

_Question = tuple[bytes, list[tuple[str, bytes, str]], bool]

class Search:
    def __init__(self, throughput: bool, engine: str, margin: str, keep: list[str], /) -> None: ...

def settings_of(question: _Question, /) -> list[tuple[str, str]]: ...
def predict(question: _Question, search: Search | None, trace: bytes, /) -> bytes: ...
def plan(question: _Question, search: Search, target: float | None, /) -> bytes: ...
def sweep(
    question: _Question, vary: Sequence[tuple[str, str | list[str]]], search: Search | None, plot: bytes, /
) -> bytes: ...
def profile(trace: bytes, recorded_on: str, top: int, /) -> bytes: ...
def replay(
    trace: bytes,
    speeds: list[tuple[str, str]],
    gpu: str,
    pcie: str,
    fixes: list[str],
    recorded_on: str,
    out: bytes,
    /,
) -> bytes: ...
