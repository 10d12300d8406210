"""The record of what the cloud did, as JSON Lines."""

import json
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

INERT = "inert"


class Journal:
    def __init__(self, files: Iterable[Path], cloud_time: Callable[[], float]) -> None:
        self._files = [file.open("a", buffering=1) for file in files]
        self._cloud_time = cloud_time
        self._start = time.monotonic()
        self._lock = threading.Lock()

    def record(self, subject: str, event: str, *, hazard: str | None = None, **details: object) -> None:
        """`hazard` marks a point where a real cloud would have failed or stalled."""
        with self._lock:
            entry = {"t": round(time.monotonic() - self._start, 3), "subject": subject, "event": event}
            entry |= {"hazard": hazard} if hazard else {}
            line = json.dumps({**entry, "cloud_t": round(self._cloud_time(), 1), **details})
            for file in self._files:
                file.write(line + "\n")


def summarise(file: Path) -> str:
    """What a person should know at the end of a run: what was not modelled, and what went wrong."""
    entries = [json.loads(line) for line in file.read_text().splitlines(keepends=True) if line.endswith("\n")]
    inert = sorted({entry["subject"] for entry in entries if entry["event"] == INERT})
    lines = [f"sandbox: not modelled, so accepted as inert: {', '.join(inert)}"] if inert else []
    lines += dict.fromkeys(
        f"sandbox: hazard {entry['hazard']}: {entry['subject']}: {entry.get('reason', entry['event'])}"
        for entry in entries
        if "hazard" in entry
    )
    return "".join(f"{line}\n" for line in lines)
