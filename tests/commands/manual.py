"""Reads the manual's pages: their links, and the files, commands and output that they show.

```sh, ```bash  each line is a command
```console      a line after "$ " is a command, and those below it are its output
```KIND NAME    a file of that name, for the page's commands; a .cfg file must pass `wirelag check`
`wirelag ...`   a command too, unless it has a placeholder or only names a command
"""

import re
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\S*) ?(\S*)\n((?:.*\n)*?)```\n", re.M)
PLACEHOLDER = re.compile(r"(?<![\w.=])[A-Z]{3,}\b(?![=_])|…|\.\.\.")
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass
class Command:
    text: str
    shown: str = None


@dataclass
class File:
    name: str
    text: str


def name_of(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    """As GitHub makes them from the headings."""
    found = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = sum(bool(re.fullmatch(rf"{anchor}(-\d+)?", old)) for old in found)
        found.append(f"{anchor}-{repeats}" if repeats else anchor)
    return found


def command(text, shown=None):
    return Command(" ".join(re.sub(r" +# .*", "", text).split()), shown)


def steps(page):
    """In the page's order, but for the commands in its sentences, which come last."""
    for kind, name, body in FENCE.findall(page.read_text()):
        joined = body.replace("\\\n", " ")
        if name:
            yield File(name, body)
            if name.endswith(".cfg"):
                yield Command(f"wirelag check {name}")
        elif kind == "console" and body.startswith("$ "):
            for text, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", joined, re.M):
                yield command(text, shown)
        elif kind in ("sh", "bash", "console") or re.search(r"^(\$ )?(wirelag|make) ", body, re.M):
            yield from (command(line) for line in joined.splitlines()
                        if line.strip() and not line.startswith("#"))
    for text in re.findall(r"`([^`]*)`", prose(page)):
        if re.match(r"wirelag\s+\S+\s+\S|make\s", text) and not PLACEHOLDER.search(text):
            yield command(text)


def is_near(shown, real, is_percent):
    """Speed work may move a simulated time by 1%, and so a difference of two by more."""
    shown, real = (float(text.replace(",", "")) for text in (shown, real))
    return abs(shown - real) <= (1 if is_percent else 0.03 * shown)


def agrees(shown, real):
    """`...` stands for any text, and white space for any other. Numbers need only be near."""
    shown, real = " ".join(shown.split()), " ".join(real.split())
    at = 0
    pieces = [piece.strip() for piece in shown.split("...")]
    for index, piece in enumerate(pieces):
        pattern = f"({NUMBER.pattern})".join(map(re.escape, NUMBER.split(piece)))
        pattern = ("^" if index == 0 else "") + pattern + ("$" if index == len(pieces) - 1 else "")
        numbers = list(NUMBER.finditer(piece))
        for match in re.compile(pattern).finditer(real, at):
            if all(is_near(number[0], found, piece[number.end():].startswith("%"))
                   for number, found in zip(numbers, match.groups())):
                at = match.end()
                break
        else:
            return False
    return True
