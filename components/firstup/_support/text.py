"""Wording that messages share, and text that is safe to print."""

from collections.abc import Sequence

_NAMES_SHOWN = 5


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def sentence(text: str) -> str:
    return text.strip().rstrip(".") + "."


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return "".join(f"{n}{unit}" for n, unit in ((hours, "h"), (minutes, "m"), (rest, "s")) if n) or f"{seconds:.1f}s"


def printable(message: str) -> str:
    """A message keeps its line breaks."""
    return "\n".join(inert(line, " ") for line in message.split("\n"))


def inert(name: str, mark: str = "\N{REPLACEMENT CHARACTER}") -> str:
    """A name stays on one line, with a mark for each character that was left out."""
    return "".join(char if char.isprintable() else mark for char in name)
