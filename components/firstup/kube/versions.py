"""Version numbers."""

import re


def version_numbers(version: object) -> tuple[int, ...]:
    match = re.match(r"v?(\d+\.\d+(?:\.\d+)?)", version) if isinstance(version, str) else None
    return tuple(map(int, match[1].split("."))) if match else ()
