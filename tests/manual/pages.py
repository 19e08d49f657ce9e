"""Reads the manual: its code blocks, the commands in them, and the answers that it quotes."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass
class Command:
    line: str
    status: int = 0
    quoted: str = ""


def text_of(page):
    return (ROOT / page).read_text()


def prose_of(page):
    return FENCED.sub("", text_of(page))


def blocks_of(page, language):
    return [body for named, body in FENCED.findall(text_of(page)) if named == language]


def commands_in(block):
    commands = []
    for line in re.sub(r"\\\n\s*", "", block).splitlines():
        if found := re.fullmatch(r"\s*(?:spillcast|scripts/run) (.*?)(?:\s+# (?:exits (\d+)|.*))?", line):
            commands.append(Command(f"spillcast {found[1]}", int(found[2] or 0)))
    return commands


def commands_of(page):
    """In order. A `text` block quotes the output of the last command before it."""
    commands = []
    for index, piece in enumerate(pieces := FENCED.split(text_of(page))):
        if index % 3 == 0:
            commands += commands_in("\n".join(re.findall(r"^    .*", piece, re.MULTILINE)))
        elif index % 3 == 2 and pieces[index - 1] == "text":
            commands[-1].quoted += piece
        elif index % 3 == 2:
            commands += commands_in(piece)
    return commands


def same_word(quoted, printed):
    def numbers(word):
        return [float(number.replace(",", "")) for number in NUMBER.findall(word)]

    return NUMBER.sub("0", quoted) == NUMBER.sub("0", printed) and all(
        abs(one - other) <= 0.03 * other for one, other in zip(numbers(quoted), numbers(printed), strict=True)
    )


def misquoted_line(quoted, printed):
    """The first line that the output lacks, however it wraps and with numbers 3% apart; or None."""
    words, start = printed.split(), 0
    for line in quoted.splitlines():
        wanted = line.split()
        places = range(start, len(words) - len(wanted) + 1)
        found = next((at for at in places if all(map(same_word, wanted, words[at:]))), None)
        if found is None:
            return line
        start = found + len(wanted)
    return None
