"""Lengths, patterns and choices, as botocore's models of the AWS APIs state them."""

import functools
import re
import unicodedata
from typing import Any

from firstup._support.importing import importing

# Python's `re` knows no Unicode classes, so each character is first replaced by an ASCII one of its class.
_CLASSES = {"L": ("A-Za-z", "a"), "N": ("0-9", "0"), "Z": (" ", " ")}


def choices(service: str, shape: str) -> list[str]:
    return list(_shapes(service)[shape]["enum"])


def longest(service: str, shape: str) -> int:
    """The most characters or items."""
    return int(_shapes(service)[shape]["max"])


def fits_pattern(service: str, shape: str, text: str) -> bool:
    pattern = re.sub(r"\\p\{(\w)\}", lambda found: _CLASSES[found[1]][0], _shapes(service)[shape]["pattern"])
    plain = "".join(_CLASSES.get(unicodedata.category(char)[0], ("", char))[1] for char in text)
    return re.fullmatch(pattern, plain) is not None


@functools.cache
def _shapes(service: str) -> dict[str, Any]:
    with importing():
        from botocore.loaders import Loader

    return dict(Loader().load_service_model(service, "service-2")["shapes"])
