"""What a fit prints, and what it writes into the repository."""

import json
import math
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from engine_fit.model import Floats, Json, Model, Scatter

ROOT = Path(__file__).resolve().parents[2]
RANGES = ROOT / "sim/forecast/fitted_scatter.cpp"
PAGE = ROOT / "docs/accuracy.md"


def table(header: list[str], rows: Sequence[Sequence[object]]) -> str:
    lines: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def machines_of(score: Json, key: str, name: str) -> int:
    return len({row["machine_id"] for row in score["rows"] if row["scored"] and name in ("all", row[key])})


def score_table(held_out: Json, fitted: Json, key: str) -> str:
    sets = {name: (held, fitted[f"by_{key}"][name]) for name, held in held_out[f"by_{key}"].items()}
    if key == "family":
        sets = {"all": (held_out, fitted), **sets}
    rows = [
        [name, held["rows_scored"], machines_of(held_out, key, name)]
        + [f"{figures[error]:.1%}" for figures in (held, seen) for error in ("median_error", "p90_error")]
        for name, (held, seen) in sets.items()
    ]
    return table(
        [key, "rows", "machines", "median", "p90", "median, fitted on all", "p90, fitted on all"], rows
    )


def checks_table(score: Json) -> str:
    ordered = f"{score['pairs_in_order']} of {score['pairs']}"
    rows = [
        ["figures inside their range", f"{score['in_range']:.0%}"],
        ["pairs in the right order", f"{ordered} ({score['pairs_in_order'] / max(score['pairs'], 1):.1%})"],
        ["rows of either grade said not to fit", ", ".join(score["said_not_to_fit"]) or "none"],
    ]
    return table(["check", "held out"], rows)


def machine_table(score: Json) -> str:
    machines = sorted(score["by_machine"].items(), key=lambda item: item[1]["median_error"])
    rows = [[name, of["rows_scored"], f"{of['median_error']:.1%}"] for name, of in machines]
    return table(["machine", "rows", "median"], rows)


def worst_table(score: Json) -> str:
    figures = [
        (row["predicted"][key] / measured, row, key)
        for row in score["rows"]
        if row["scored"] and row["fits"]
        for key, measured in row["measured"].items()
    ]
    figures.sort(key=lambda figure: min(figure[0], 1 / figure[0]))
    rows = [
        [
            row["id"],
            row["model"],
            f"`{key}`",
            f"{row['measured'][key]:.4g}",
            f"{ratio - 1:+.0%}",
            row["bottleneck"],
        ]
        for ratio, row, key in figures[:8]
    ]
    return table(["row", "model", "figure", "measured", "prediction is off by", "limit"], rows)


def constants_table(model: Model, values: Floats) -> str:
    rows = [
        [f"`{constant['name']}`", constant["meaning"], f"{constant['prior']:g}", f"{float(f'{value:.3g}'):g}"]
        for constant, value in zip(model.constants, values, strict=True)
    ]
    return table(["constant", "meaning", "prior", "fitted"], rows)


def scatter_table(model: Model, scatter: Scatter) -> str:
    widths = {
        f"time limited by `{name}`": width for name, width in zip(model.resources, scatter.time, strict=True)
    }
    widths["an engine's peak memory"] = scatter.memory
    widths["at least, for an engine seen on one machine"] = scatter.one_machine
    widths["at least, for an unvalidated engine"] = scatter.unvalidated
    return table(
        ["figure", "factor either way"], [[name, f"{math.exp(width):.2f}"] for name, width in widths.items()]
    )


def replace_file(path: Path, text: str) -> None:
    temporary = path.with_suffix(".tmp")
    temporary.write_text(text)
    temporary.replace(path)


def replace_block(path: Path, start: str, end: str, text: str) -> None:
    """Puts `text` between the first `start` and the `end` that follows it."""
    pattern = re.compile(f"({re.escape(start)}).*?({re.escape(end)})", re.DOTALL)
    changed, count = pattern.subn(lambda match: match[1] + text + match[2], path.read_text(), count=1)
    if count == 0:
        sys.exit(f"{path} lacks '{start.strip()}'. Restore it from version control.")
    replace_file(path, changed)


def write_sources(model: Model, values: Floats, scatter: Scatter) -> None:
    constants = ROOT / "sim/machine/fitted_engine_constants.cpp"
    lines = [
        f"  fitted.{c['name']} = {value:.4g};\n" for c, value in zip(model.constants, values, strict=True)
    ]
    replace_block(constants, "EngineConstants fitted;\n", "  return", "".join(lines))

    members = {**vars(scatter), "time": "{{" + ", ".join(map(str, scatter.time)) + "}}"}
    lines = [f"      .{name} = {value},\n" for name, value in members.items()]
    replace_block(RANGES, "Scatter scatter{\n", "  };", "".join(lines))
    subprocess.run(["clang-format-16", "-i", constants, RANGES], check=True)


def write_evidence(score: Json) -> bool:
    """Returns whether the counts of rows and machines changed."""
    before = RANGES.read_text()
    lines = [
        f'      {{"{name}", {of["rows_scored"]}, {machines_of(score, "engine", name)}}},\n'
        for name, of in score["by_engine"].items()
    ]
    replace_block(RANGES, "> evidence{", "};", "\n" + "".join(lines) + "  ")
    subprocess.run(["clang-format-16", "-i", RANGES], check=True)
    return RANGES.read_text() != before


def write_record(score: Json) -> None:
    """The score that the tests hold later changes to."""
    record = {key: round(score[key], 4) for key in ("rows_scored", "median_error", "p90_error")}
    families = {name: round(of["median_error"], 4) for name, of in score["by_family"].items()}
    text = json.dumps({"version": 1, **record, "family_medians": families}, indent=2)
    replace_file(ROOT / "tests/data/accuracy.json", text + "\n")


def write_page(tables: dict[str, str], plot: str) -> None:
    for name, text in tables.items():
        replace_block(PAGE, f"<!-- {name} -->\n", "<!-- end -->", text)
    replace_file(ROOT / "docs/images/accuracy.svg", plot)
