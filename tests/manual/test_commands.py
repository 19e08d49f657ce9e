"""Runs what the manual and --help show."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from pages import PAGES, ROOT, blocks_of, commands_in, commands_of, misquoted_line, prose_of, text_of
from stand_ins import RECORDING

PROGRAM = ROOT / "build/bin/spillcast"
HAS_DESKTOP = PROGRAM.with_name("spillcast-gui").exists() or shutil.which("spillcast-gui")

# Their flags are still checked.
NOT_RUN = {
    "spillcast record ": "it traces a program on a GPU",
}
if os.environ.get("CI") != "true":
    if not HAS_DESKTOP:
        NOT_RUN["spillcast view"] = "the desktop program is not built"
    if not RECORDING.exists():
        NOT_RUN["spillcast profile resnet50"] = "the reference data is absent"
# What is added to a command with those words, so that it ends soon.
SHORTENED = {
    "spillcast view": "--screenshot window.png",
    "spillcast calibrate -o": "--seconds 1 --only-disk",
    "--model resnet-18 --batch 32": "--set job.image=32 --batch 2",
    "--steps 500": "--steps 2",
}


@functools.cache
def help_of(*command):
    return subprocess.run([PROGRAM, *command, "--help"], capture_output=True, text=True, check=True).stdout


def command_names():
    listed = help_of().split("\nCommands\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+(?: \w+)?)  ", listed, re.MULTILINE)


def flags_of(name):
    terms = re.findall(r"^  (-\S+)", help_of(*name.split()), re.MULTILINE)
    return {flag for term in terms for flag in term.split(",")}


def check_flags(line):
    (name,) = (name for name in command_names() if f"{line} ".startswith(f"spillcast {name} "))
    words = shlex.split(line.split(" -- ")[0])
    assert {word.split("=")[0] for word in words if re.fullmatch(r"--?[a-z]\S*", word)} <= flags_of(name), (
        line
    )


def try_out(command, shell):
    check_flags(command.line)
    if command.line.startswith(tuple(NOT_RUN)):
        return
    added = [flags for words, flags in SHORTENED.items() if words in command.line]
    result = shell(" ".join([command.line, *added]))
    report = f"{command.line}\n{result.stdout}{result.stderr}"
    # This computer may be too small.
    assert result.returncode in ((0, 3) if "--here" in command.line else (command.status,)), report
    misquoted = misquoted_line(command.quoted, result.stdout)
    assert misquoted is None, f"The manual says: {misquoted}\n{report}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_a_page_s_commands_give_what_it_says(page, shell):
    for command in commands_of(page):
        try_out(command, shell)


def test_each_command_s_help_has_an_example_that_works(shell):
    assert {"predict", "list gpus"} < set(command_names())
    for name in command_names():
        (example,) = commands_in(help_of(*name.split()).split("\nExample\n")[1])
        assert example.line.startswith(f"spillcast {name}")
        try_out(example, shell)


def test_commands_within_sentences_exist():
    mentions = {line for page in PAGES for line in re.findall(r"`(spillcast [a-z][^`]*)`", prose_of(page))}
    assert mentions
    for line in mentions:
        check_flags(line)


def test_the_manual_names_every_command_and_flag():
    words = set(re.findall(r"[\w-]+", " ".join(map(text_of, PAGES))))
    for name in command_names():
        assert f"`{name}`" in text_of("docs/commands.md")
        assert flags_of(name) - {"-h", "--out"} - words == set(), name


def test_the_python_page(home, run):
    pytest.importorskip("spillcast")
    (code,) = blocks_of("docs/python.md", "python")
    assert "llama-server" in run(sys.executable, "-c", code, cwd=home)


def test_the_sample_scenario_and_list_of_layers(home, shell):
    (home / "sample.toml").write_text(blocks_of("docs/scenario.md", "toml")[0])
    (home / "layers.toml").write_text(blocks_of("docs/image-models.md", "toml")[0])
    assert "opt-175b" in shell("spillcast predict sample.toml").stdout
    # The stem has 896, each of four blocks 9,280, and the head 330.
    assert '"parameters": 38346' in shell("spillcast model layers.toml --json").stdout


def test_a_misquoted_answer_is_caught():
    printed = "It takes\n  1,000 s on 2 GPUs.\nDone."
    assert misquoted_line("takes 990 s\nDone.", printed) is None
    for wrong in ("takes 950 s", "takes 1,000 ms", "on 3 GPUs.", "Done. Well"):
        assert misquoted_line(wrong, printed) == wrong
    assert misquoted_line("Done.\nIt takes", printed) == "It takes"
