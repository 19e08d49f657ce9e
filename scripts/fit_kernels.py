#!/usr/bin/env python3
"""Fits the kernel model's constants to measured timings, and scores it leave-one-GPU-out.

The model is the product's C++, reached through scripts/kernel_fit/bridge.cpp. Needs numpy, pandas and scipy.
"""

import argparse
import ctypes
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import least_squares

ROOT = Path(__file__).resolve().parent.parent
HEADER = ROOT / "sim/machine/gpu_time_constants.hpp"
CONSTANT = re.compile(r"double (\w+) = (\S+);(\s+// (\S+) to (\S+))")
TABLES = ("gemm", "attention", "elementwise", "conv")
# The constants from this one on, and the overheads of conv.csv, are fitted last, on that table alone.
FIRST_OF_CONVOLUTIONS = "convolution_share"

# The range of a timing overhead, for each source and table whose times include the host's.
OVERHEAD_RANGES = {
    "neusight gemm": (5e-6, 1e-4),
    "neusight elementwise": (5e-6, 1e-4),
    "deepbench gemm": (1e-7, 2e-5),
    "neusight conv": (5e-6, 2e-4),
    "deepbench conv": (1e-7, 2e-5),
}
# The loss grows as the square of a log ratio below this, and in proportion to it above.
OUTLIER_SCALE = 0.1
# Draws a constant that few rows bear on to the middle of its range. One row has a weight of about 1.
PRIOR_WEIGHT = 0.5
# Language models run in 16 bits or fewer.
FP32_WEIGHT = 0.4

Floats = NDArray[np.float64]


class Model:
    """The timings, and the model's times for them. Its parameters are the constants, then the overheads."""

    def __init__(self, library: Path, folder: Path) -> None:
        self.library = ctypes.CDLL(str(library))
        self.rows = pd.concat([self.load(folder, table) for table in TABLES], ignore_index=True)
        constants = CONSTANT.findall(HEADER.read_text())
        if len(constants) != self.library.constant_count():
            sys.exit(f"{library} was not built from {HEADER}, or a constant there lacks its range.")
        self.names = [name for name, *_ in constants]
        self.saved = np.array([float(value) for _, value, *_ in constants])
        ranges = [(float(low), float(high)) for *_, low, high in constants] + list(OVERHEAD_RANGES.values())
        self.lowest, self.highest = np.array(ranges).T
        self.timed_by = np.array([self.rows.series == name for name in OVERHEAD_RANGES], dtype=float).T
        late = np.arange(len(self.names)) >= self.names.index(FIRST_OF_CONVOLUTIONS)
        self.of_convolutions = np.append(late, [name.endswith("conv") for name in OVERHEAD_RANGES])

    def load(self, folder: Path, table: str) -> pd.DataFrame:
        path = folder / f"{table}.csv"
        if self.library.load_timings(bytes(path)) < 0:
            sys.exit(2)
        rows = pd.read_csv(path)
        rows["series"] = rows.source + " " + table
        rows["set"] = rows["table"] = table
        if table == "gemm":
            rows["set"] = np.where(rows.dtype == "fp32", "gemm, fp32", "gemm, 16 bits or fewer")
        if table == "conv":
            rows["set"] = "conv, " + rows.dtype
        return rows

    def saved_position(self) -> Floats:
        """The header's constants, with each overhead in the middle of its range."""
        values = np.append(self.saved, np.sqrt(self.lowest * self.highest)[len(self.names) :])
        return np.asarray(np.clip(np.log(values / self.lowest) / np.log(self.highest / self.lowest), 0, 1))

    def parameters(self, position: Floats) -> Floats:
        """Each coordinate of `position` runs from 0 to 1 over its parameter's range, on a log scale."""
        return np.asarray(self.lowest * (self.highest / self.lowest) ** position)

    def seconds(self, position: Floats, indices: NDArray[np.int64]) -> Floats:
        parameters = self.parameters(position)
        seconds = np.empty(len(indices))
        self.library.model_rows(
            parameters.ctypes, indices.ctypes, ctypes.c_long(len(indices)), seconds.ctypes
        )
        return np.asarray(seconds + self.timed_by[indices] @ parameters[len(self.names) :])


def fit(model: Model, rows: pd.DataFrame, start: Floats) -> Floats:
    """Convolutions build on products, and their older timings must not move the products' constants."""
    late = rows.table == "conv"
    position = fit_some(model, rows[~late], start, ~model.of_convolutions)
    return fit_some(model, rows[late], position, model.of_convolutions)


def fit_some(model: Model, rows: pd.DataFrame, start: Floats, free: NDArray[np.bool_]) -> Floats:
    if rows.empty:
        return start
    position = start.copy()
    indices = rows.index.to_numpy(copy=True)
    measured = rows.seconds.to_numpy()
    weights = np.sqrt(np.where((rows.dtype == "fp32") & (rows.table != "conv"), FP32_WEIGHT, 1))

    def residuals(trial: Floats) -> Floats:
        position[free] = trial
        ratios = np.log(model.seconds(position, indices) / measured)
        return np.concatenate([weights * ratios, PRIOR_WEIGHT * (trial - 0.5)])

    result = least_squares(
        residuals,
        start[free],
        bounds=(0, 1),
        loss="soft_l1",
        f_scale=OUTLIER_SCALE,
        diff_step=1e-3,
        ftol=1e-4,
    )
    position[free] = result.x
    return position


def errors(model: Model, rows: pd.DataFrame, position: Floats) -> pd.Series:
    return (model.seconds(position, rows.index.to_numpy(copy=True)) / rows.seconds - 1).abs()


def held_out_errors(model: Model, training: pd.DataFrame, start: Floats) -> pd.Series:
    """Each GPU's errors under constants and overheads that were fitted without it."""
    folds = [
        errors(model, rows, fit(model, training[training.gpu != gpu], start))
        for gpu, rows in model.rows.groupby("gpu")
    ]
    return pd.concat(folds)


def print_score(title: str, rows: pd.DataFrame) -> None:
    print(f"\n{title}\n")
    print("| kernels | rows | GPUs | median of GPUs | median of rows | p90 |\n|---|---|---|---|---|---|")
    for name, group in rows.groupby("set", sort=False):
        medians = group.groupby("gpu").error.median()
        print(
            f"| {name} | {len(group):,} | {len(medians)} | {medians.median():.1%} "
            f"| {group.error.median():.1%} | {group.error.quantile(0.9):.1%} |"
        )
    by_gpu = rows.pivot_table("error", "gpu", "set", aggfunc="median")
    print("\n" + by_gpu.to_string(float_format="{:.1%}".format, na_rep=""))


def write_constants(values: dict[str, float]) -> None:
    def replace(match: re.Match[str]) -> str:
        return f"double {match[1]} = {values[match[1]]:.4g};{match[3]}"

    temporary = HEADER.with_suffix(".tmp")
    temporary.write_text(CONSTANT.sub(replace, HEADER.read_text()))
    temporary.replace(HEADER)


def build_library() -> Path:
    subprocess.run(["cmake", "--preset", "dev"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", "build", "--target", "kernel_fit"], cwd=ROOT, check=True)
    return ROOT / "build/lib/libkernel_fit.so"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds gemm.csv, attention.csv, elementwise.csv and conv.csv"
    )
    parser.add_argument("--write", action="store_true", help=f"save the constants in {HEADER.name}")
    parser.add_argument(
        "--quick", action="store_true", help="fit on a third of the rows, and hold no GPU out"
    )
    parser.add_argument("--convolutions", action="store_true", help="hold all other constants as saved")
    parser.add_argument("--library", type=Path, help="a bridge that is already built")
    options = parser.parse_args()

    model = Model(options.library or build_library(), options.folder)
    start = np.full(len(model.lowest), 0.5)
    if options.convolutions:
        model.rows = model.rows[model.rows.table == "conv"]
        start = np.where(model.of_convolutions, start, model.saved_position())
    sample = model.rows[::3]
    position = fit(model, sample, start)
    if not options.quick:
        position = fit(model, model.rows, position)
    names = model.names + [f"overhead of {source}" for source in OVERHEAD_RANGES]
    values = dict(zip(names, model.parameters(position), strict=True))
    for name, value in values.items():
        print(f"{name:34}{value:.4g}")
    if options.write:
        write_constants(values)
    print_score("Fitted on every GPU", model.rows.assign(error=errors(model, model.rows, position)))
    if not options.quick:
        print_score("Leave-one-GPU-out", model.rows.assign(error=held_out_errors(model, sample, position)))


if __name__ == "__main__":
    main()
