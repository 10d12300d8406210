"""Keys and choices are the same in any letter case, and with any of `_`, `-` and a space between their words."""

import difflib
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


class _AnyCase:
    def __get_pydantic_core_schema__(self, source: Any, handler: pydantic.GetCoreSchemaHandler) -> Any:
        choices = get_args(source)
        return core_schema.no_info_before_validator_function(
            lambda given: match_choice(given, choices), handler(source)
        )


AnyCase = _AnyCase()
"""Annotates a `Literal`, so that `on-demand` may be written as `ON_DEMAND` or `onDemand` too."""
