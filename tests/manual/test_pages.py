"""Holds the manual's links, its headline and its table of folders to the project."""

import json
import re

import pytest
from pages import PAGES, ROOT, blocks_of, prose_of, text_of

FRONTS = ("cli", "gui", "python")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]


def includes_of(path):
    return re.findall(r'^#include "([^"]+/[^"]+)"', path.read_text(), re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


@pytest.mark.parametrize("page", PAGES)
def test_named_sources_exist(page):
    folders = "api|base|benchmarks|cli|cmake|examples|executor|gui|kernels|profiler|scripts|sim|tests|traces"
    for name in re.findall(rf"(?<![\w/.])(?:{folders})/[\w/.-]*\w", text_of(page)):
        assert (ROOT / name).exists() or (ROOT / f"{name}.hpp").exists(), name


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {link.partition("#")[0] for link in links_of("README.md")} == {"README.md"}


def test_the_readme_gives_the_recorded_score():
    score = json.loads(text_of("tests/data/accuracy.json"))
    (row,) = re.findall(
        r"\[(\d+) published runs\].* on (\d+) machines.*\| (.+)% \| (.+)% \|", text_of("README.md")
    )
    assert f"| all | {score['rows_scored']} | {row[1]} | {row[2]}% | {row[3]}% |" in text_of(
        "docs/accuracy.md"
    )
    assert int(row[0]) == score["rows_scored"]


def test_the_sample_family_is_the_real_one():
    assert blocks_of("docs/extending.md", "cpp")[0] in text_of("sim/model/families/phi3.cpp")


def test_each_folder_includes_only_what_the_architecture_allows():
    table = text_of("docs/architecture.md").split("| folder | job | uses |")[1].split("\n\n")[0]
    rows = re.findall(r"^\| `(\w+)/` \|.*\|([^|]*)\|$", table, re.MULTILINE)
    assert {folder for folder, _ in rows} >= {"base", "api", *FRONTS}
    for folder, uses in rows:
        for path in (ROOT / folder).rglob("*"):
            if path.suffix not in (".cpp", ".hpp", ".cu", ".cuh"):
                continue
            is_public = path.parent == ROOT / "api" and path.suffix == ".hpp"
            allowed = {"api", "base", "traces"} if is_public else {folder, *re.findall(r"\w+", uses)}
            for included in includes_of(path):
                assert included.split("/")[0] in allowed, (path, included)
                assert not (included.startswith("api/detail/") and (is_public or folder in FRONTS)), path
