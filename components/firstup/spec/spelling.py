"""Keys and choices are the same in any letter case, and with any of `_`, `-` and a space between their words."""

import difflib
import itertools
import re
from collections.abc import Iterable
from typing import Any, get_args

import pydantic
from pydantic_core import core_schema


def normalized_key(word: str) -> str:
    """What all spellings of a word have in common."""
    return re.sub(r"[\s_-]", "", word).lower()


def match_choice(given: Any, choices: Iterable[str]) -> Any:
    """The one of `choices` that `given` spells, or else `given`."""
    if not isinstance(given, str):
        return given
    word = normalized_key(given)
    return next((choice for choice in choices if normalized_key(choice) == word), given)


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    matches = difflib.get_close_matches(word, list(choices), n=1, cutoff=likeness)
    return matches[0] if matches else None


def misspelled(key: str, choices: Iterable[str]) -> str | None:
    """The choice that `key` is a slip of the hand for. One that merely shares a word has another meaning."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])", key)]

    def is_meant(choice: str) -> bool:
        given, own = normalized_key(key), normalized_key(choice)
        if _is_one_slip(given, own) or (len(own) > 7 and given.startswith(own) and len(given) - len(own) <= 3):
            return True
        parts = choice.split("_")
        return len(parts) == len(words) and all(map(_is_like, words, parts))

    return nearest(key.lower(), filter(is_meant, choices), likeness=0)


def _is_like(word: str, other: str) -> bool:
    """Two slips can turn a short word into another, such as `min` into `max`."""
    is_close = len(other) > 5 and difflib.SequenceMatcher(None, word, other).ratio() >= 0.75
    return is_close or (_is_one_slip(word, other) if len(other) > 2 else word == other)


def _is_one_slip(one: str, other: str) -> bool:
    """At most one letter is added, dropped or changed, or two neighbours are swapped."""
    shared = sum(1 for _ in itertools.takewhile(bool, map(str.__eq__, one, other)))
    one, other = one[shared:], other[shared:]
    is_swapped = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return is_swapped or one[1:] in (other, other[1:]) or one == other[1:]


class _AnyCase:
    def __get_pydantic_core_schema__(self, source: Any, handler: pydantic.GetCoreSchemaHandler) -> Any:
        choices = get_args(source)
        return core_schema.no_info_before_validator_function(
            lambda given: match_choice(given, choices), handler(source)
        )


AnyCase = _AnyCase()
"""Annotates a `Literal`, so that `on-demand` may be written as `ON_DEMAND` or `onDemand` too."""
