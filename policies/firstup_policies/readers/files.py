"""Reading JSON however a shell or a backend saved it."""

import io
import json
import sys
from pathlib import Path
from typing import Any, BinaryIO

from firstup_policies.errors import InputError

MAX_BYTES = 256 * 2**20
STDIN = "-"


def read_json(path: str | Path, *, if_empty: Any = None) -> Any:
    """Parse a file, or standard input for "-". It may be UTF-8, -16 or -32, and compressed with gzip."""
    content = _decode(_read(path))
    if not content or content.isspace():
        if if_empty is None:
            raise InputError("it is empty. Check that the command which wrote it succeeded.")
        return if_empty
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(_diagnose(content, error)) from None
    except (RecursionError, ValueError):
        raise InputError("its JSON is nested too deeply or holds a huge number. Write it again with Pulumi.") from None


def _read(path: str | Path) -> bytes:
    try:
        if path == STDIN:
            data = _bounded(sys.stdin.buffer)
        else:
            _check_size(Path(path).stat().st_size)
            with Path(path).open("rb") as file:
                data = _bounded(file)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}. Check the path.") from None
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        raise InputError("it is compressed with zstd. Give it the output of `pulumi stack export` instead.")
    return _unzip(data) if data.startswith(b"\x1f\x8b") else data


def _unzip(data: bytes) -> bytes:
    import gzip
    import zlib

    try:
        return _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error):
        raise InputError("its gzip data is damaged or cut short. Copy it again.") from None


def _bounded(stream: BinaryIO | io.BufferedIOBase) -> bytes:
    """In pieces, since one read of the limit would reserve all of that memory."""
    data = io.BytesIO()
    while piece := stream.read(2**20):
        data.write(piece)
        _check_size(data.tell())
    return data.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB. Check one stack at a time.")


def _decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        if error.end == len(error.object) and ("truncated" in error.reason or "end of data" in error.reason):
            raise InputError("it is cut short in the middle of a character. Write it again.") from None
        raise InputError(f"it is not UTF-8 or UTF-16 text (byte {error.start}). Save it as UTF-8.") from None


def _diagnose(content: str, error: json.JSONDecodeError) -> str:
    """Say what is wrong without quoting the file, which may hold secrets."""
    place = f"line {error.lineno}, column {error.colno}"
    if error.msg == "Extra data" and content.lstrip().startswith("{"):
        return f"more follows the JSON at {place}. Keep standard error and event streams out of the file."
    if not content.lstrip().startswith(("{", "[")):
        return f"it is not JSON ({place}). Keep comments and other output out of it; a preview needs --json."
    rest = content[error.pos :].strip()
    if error.msg.startswith("Unterminated") or not any(bracket in rest for bracket in "]}"):
        return f"its JSON is cut short at {place}. Write it again, and let the command finish."
    return f"it is not valid JSON at {place}: {error.msg.removesuffix(' at').lower()}. Fix it, or write it again."
