#!/usr/bin/env python3
"""Fits the engines' constants to published runs, and scores them leave-one-machine-out.

The model is the product's C++, reached through scripts/engine_fit/bridge.cpp. Needs numpy and scipy.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from engine_fit import outputs
from engine_fit.model import Floats, Model, Residual, Scatter
from scipy.optimize import least_squares

# The loss grows as the square of a log ratio below this, and in proportion to it above.
OUTLIER_SCALE = 0.05
# One machine's rows share its faults, so together they count as this many independent measurements.
MEASUREMENTS_PER_MACHINE = 1
# A constant's bounds lie this many of its prior's standard deviations apart.
PRIOR_DEVIATIONS = 4
# In logarithms. A wide step sees past the corners where another resource becomes the limit.
STEP = 0.1
# Ranges are meant to hold this share of the real figures.
COVERAGE = 0.8
# Every residual has this much say in each resource's scatter, so one that seldom limits gets the common one.
POOLING = 0.05


@dataclass
class Linearisation:
    """The scored figures' log ratios near `position`."""

    position: Floats
    residuals: list[Residual]
    jacobian: Floats


@dataclass
class Fold:
    """`predicted` are rows of either grade, and `hidden` the rows that their fit may not see."""

    predicted: list[int]
    hidden: set[int]


def linearise(model: Model, position: Floats, earlier: Linearisation | None) -> Linearisation:
    residuals = model.predict(position, (index for index, row in enumerate(model.rows) if row["scored"]))
    place = {(residual.row, residual.key): index for index, residual in enumerate(residuals)}
    jacobian = np.zeros((len(residuals), len(position)))
    for column in range(len(position)):
        # A constant that had no bearing on a row gains none.
        rows = {residual.row for residual in residuals}
        if earlier:
            rows &= {earlier.residuals[index].row for index in np.flatnonzero(earlier.jacobian[:, column])}
        moved = position.copy()
        step = STEP if position[column] + STEP <= model.highest[column] else -STEP
        moved[column] += step
        for after in model.predict(moved, sorted(rows)):
            index = place[after.row, after.key]
            jacobian[index, column] = (after.log_ratio - residuals[index].log_ratio) / step
    return Linearisation(position, residuals, jacobian)


def figures_of_machine(model: Model, residuals: list[Residual]) -> Floats:
    """For each residual, how many its machine has."""
    machines = [model.rows[residual.row]["machine_id"] for residual in residuals]
    counts = Counter(machines)
    return np.array([counts[machine] for machine in machines], float)


def solve(model: Model, linear: Linearisation, hidden: set[int]) -> Floats:
    seen = [index for index, residual in enumerate(linear.residuals) if residual.row not in hidden]
    residuals = [linear.residuals[index] for index in seen]
    start = np.array([residual.log_ratio for residual in residuals])
    weights = MEASUREMENTS_PER_MACHINE / figures_of_machine(model, residuals)
    deviations = (model.highest - model.lowest) / PRIOR_DEVIATIONS

    def terms(position: Floats) -> Floats:
        errors = (start + linear.jacobian[seen] @ (position - linear.position)) / OUTLIER_SCALE
        # Squared, this is the soft L1 loss 2 (sqrt(1 + e^2) - 1).
        robust = errors * np.sqrt(2 * weights / (1 + np.hypot(1, errors)))
        return np.concatenate([robust, (position - model.prior) / deviations])

    return np.asarray(least_squares(terms, model.prior, bounds=(model.lowest, model.highest)).x)


def fit(model: Model, rounds: int) -> Linearisation:
    """Gauss-Newton from the priors. Returns the last linearisation, which the folds are solved on too."""
    linear = linearise(model, model.prior, None)
    for _ in range(rounds - 1):
        linear = linearise(model, solve(model, linear, set()), linear)
    return linear


def folds_of(model: Model) -> list[Fold]:
    """One for each machine. An engine that is scored on one machine only has one for each model."""
    machines = defaultdict(set)
    for row in model.rows:
        if row["scored"]:
            machines[row["engine"]].add(row["machine_id"])
    groups = defaultdict(list)
    for index, row in enumerate(model.rows):
        alone = machines[row["engine"]] == {row["machine_id"]}
        groups[row["machine_id"], (row["engine"], row["model"]) if alone else None].append(index)
    return [
        Fold(
            rows,
            set(rows) if by_model else {i for i, r in enumerate(model.rows) if r["machine_id"] == machine},
        )
        for (machine, by_model), rows in groups.items()
    ]


def scatter_of(model: Model, residuals: list[Residual]) -> Scatter:
    sizes = np.abs([residual.log_ratio for residual in residuals])
    order = np.argsort(sizes)
    of_memory = np.array([residual.key.endswith("_bytes") for residual in residuals])
    # Halfway between counting rows and counting machines.
    weights = figures_of_machine(model, residuals) ** -0.5

    def quantile(weights: Floats, share: float) -> float:
        passed = np.cumsum(weights[order])
        return round(float(sizes[order][np.searchsorted(passed, share * passed[-1])]), 3)

    timed = weights * ~of_memory
    shares = np.array([residual.shares for residual in residuals]).T
    time = [quantile(timed * (share + POOLING), COVERAGE) for share in shares]
    memory = quantile(weights * (of_memory + POOLING), COVERAGE)
    return Scatter(time, memory, quantile(timed, 0.9), max(quantile(timed, 0.95), *time))


def cross_validate(model: Model, linear: Linearisation) -> Scatter:
    """Leaves each row predicted with constants and ranges that its machine had no part in."""
    folds = [(fold, solve(model, linear, fold.hidden)) for fold in folds_of(model)]
    residuals = [
        residual
        for fold, position in folds
        for residual in model.predict(position, (row for row in fold.predicted if model.rows[row]["scored"]))
    ]
    for fold, position in folds:
        others = [residual for residual in residuals if residual.row not in fold.hidden]
        model.predict(position, fold.predicted, scatter_of(model, others or residuals))
    return scatter_of(model, residuals)


def build_library() -> Path:
    subprocess.run(["cmake", "--preset", "dev"], cwd=outputs.ROOT, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", "build", "--target", "engine_fit"], cwd=outputs.ROOT, check=True)
    return outputs.ROOT / "build/lib/libengine_fit.so"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="published runs, as JSON Lines")
    parser.add_argument("--write", action="store_true", help="save constants, ranges, score and docs")
    parser.add_argument("--rounds", type=int, default=3, help="Gauss-Newton rounds (default 3)")
    parser.add_argument(
        "--json", type=Path, help="save the held-out rows here, as `validate --json` has them"
    )
    parser.add_argument("--library", type=Path, help="a bridge that is already built")
    options = parser.parse_args()

    model = Model(options.library or build_library(), options.files)
    if not any(row["scored"] and row["fits"] for row in model.rows):
        parser.error("no row of grade a can be predicted; `spillcast validate` says why")
    # An engine's ranges depend on how many machines it was seen on, so start again with that compiled in.
    if options.write and outputs.write_evidence(model.score()):
        os.execv(sys.executable, [sys.executable, *sys.argv])
    linear = fit(model, options.rounds)
    scatter = cross_validate(model, linear)
    held_out, plot = model.score(), model.plot("Each machine, predicted without its own runs")
    position = solve(model, linear, set())
    model.predict(position, range(len(model.rows)), scatter)
    fitted = model.score()

    tables = {
        "constants": outputs.constants_table(model, np.exp(position)),
        "ranges": outputs.scatter_table(model, scatter),
        "machines": outputs.machine_table(held_out),
        "worst": outputs.worst_table(held_out),
        "engines": outputs.score_table(held_out, fitted, "engine"),
        "families": outputs.score_table(held_out, fitted, "family"),
        "checks": outputs.checks_table(held_out),
    }
    print("\n".join(tables.values()))
    if options.json:
        outputs.replace_file(options.json, json.dumps(held_out))
    if options.write:
        outputs.write_sources(model, np.exp(position), scatter)
        outputs.write_record(fitted)
        outputs.write_page(tables, plot)


if __name__ == "__main__":
    main()
