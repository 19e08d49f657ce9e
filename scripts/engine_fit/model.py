"""The product's C++ model of published runs, reached through bridge.cpp."""

import ctypes
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Json = dict[str, Any]


@dataclass
class Residual:
    """One measured figure of a row that is predicted to fit."""

    row: int
    key: str
    log_ratio: float
    # Each resource's share of the critical path.
    shares: list[float]


@dataclass
class Scatter:
    """As in sim/forecast/ranges.hpp."""

    time: list[float]
    memory: float = 0
    one_machine: float = 0
    unvalidated: float = 0


class Model:
    def __init__(self, library: Path, files: Iterable[Path]) -> None:
        self.library = ctypes.CDLL(str(library))
        for name in ("load_runs", "predict_rows", "score", "plot"):
            getattr(self.library, name).restype = ctypes.c_char_p
        loaded = json.loads(self.library.load_runs(b"\n".join(map(bytes, files))))
        if "error" in loaded:
            sys.exit(loaded["error"])
        self.constants: list[Json] = loaded["constants"]
        self.resources: list[str] = loaded["resources"]
        self.rows: list[Json] = self.score()["rows"]
        self.lowest, self.prior, self.highest = (
            np.log([constant[key] for constant in self.constants]) for key in ("lowest", "prior", "highest")
        )

    def predict(
        self, position: Floats, rows: Iterable[int], scatter: Scatter | None = None
    ) -> list[Residual]:
        """`position` holds the logarithms of the constants."""
        scatter = scatter or Scatter([0] * len(self.resources))
        widths = np.array([*scatter.time, scatter.memory, scatter.one_machine, scatter.unvalidated], float)
        indices = np.fromiter(rows, np.int64)
        values = np.exp(position)
        answer = self.library.predict_rows(
            values.ctypes, widths.ctypes, indices.ctypes, ctypes.c_long(len(indices))
        )
        return [
            Residual(int(row), figure["key"], float(np.log(max(figure["ratio"], 1e-9))), figure["shares"])
            for row, figures in zip(indices, json.loads(answer), strict=True)
            for figure in figures
        ]

    def score(self) -> Json:
        """Of each row's latest prediction."""
        return dict(json.loads(self.library.score()))

    def plot(self, title: str) -> str:
        return str(self.library.plot(title.encode()).decode())
