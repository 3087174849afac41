"""Reads a job's script as a check writes it: in a Python string, which is often indented."""

import re
import textwrap

from slurmlab.core.errors import InputError

# sbatch's own, and those of burst buffers and of other batch systems.
DIRECTIVE = re.compile(r"#SBATCH|#[A-Z_]{2,}\s")
LOOKS_LIKE_SBATCH = re.compile(r"(?i)#sbatch\s*-")
# Each piece of a script in which a # or a << means something other than it does outside.
PIECE = re.compile(
    r"""(?P<comment>(?<!\S)\#.*)
    | <<< | <<(?P<tabs>-?)[ \t]*['"\\]?(?P<end>[A-Za-z_][\w.-]*)['"]?
    | \\. | '[^']*' | "(?:\\[\s\S]|[^"\\])*" | \n""",
    re.VERBOSE,
)


def runnable(script: str) -> str:
    """Return the script without the string's indentation, and with a #! line."""
    text = script.removeprefix("\ufeff").replace("\r\n", "\n")
    first, _, rest = text.partition("\n")
    if first.startswith("#"):
        # It stands right after the opening quotes, and so has no indentation.
        text = f"{first}\n{textwrap.dedent(rest)}"
    text = textwrap.dedent(text).lstrip()
    return text if text.startswith("#!") else f"#!/bin/bash\n{text}"


def directives(script: str) -> list[str]:
    """Return the directives before the first command, which are all that sbatch reads."""
    lines = script.split("\n")
    is_command = (line.strip()[:1] not in ("", "#") for line in lines)
    length = next((number for number, found in enumerate(is_command) if found), len(lines))
    header = [line.strip() for line in lines[:length]]
    for line in header:
        if LOOKS_LIKE_SBATCH.match(line) and not DIRECTIVE.match(line):
            raise InputError(f"sbatch would ignore {line!r}. Write #SBATCH in capitals.")
    for comment in _comments("\n".join(lines[length:])):
        if LOOKS_LIKE_SBATCH.match(comment):
            raise InputError(
                f"sbatch would ignore {comment!r}. Put it on a line of its own, "
                "before the script's first command."
            )
    return [line for line in header if DIRECTIVE.match(line)]


def _comments(code: str) -> list[str]:
    """Return the comments. Quotes and here-documents may hold another job's script."""
    comments: list[str] = []
    opened: list[re.Match[str]] = []
    position = 0
    while piece := PIECE.search(code, position):
        position = piece.end()
        if piece["comment"]:
            comments.append(piece["comment"])
        elif piece["end"]:
            opened.append(piece)
        elif piece[0] == "\n":
            while opened:
                position = _past_here_document(opened.pop(0), code, position)
    return comments


def _past_here_document(opening: re.Match[str], code: str, position: int) -> int:
    def closing(margin: str) -> re.Match[str] | None:
        return re.compile(rf"(?m)^{margin}{re.escape(opening['end'])}$").search(code, position)

    if end := closing(r"\t*" if opening["tabs"] else ""):
        return end.end()
    if closing(r"[ \t]+"):
        raise InputError(
            f"the script's closing {opening['end']} is indented, so the shell would run nothing "
            "after it. Indent it as the script's least indented line."
        )
    # It was a shift, such as 1 << bits.
    return position
