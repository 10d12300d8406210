"""Watches what a gate has read, so that the gate looks again when that changes and seldom otherwise."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping

from firstup.kube.faults import ApiFault

Selection = tuple[str, tuple[tuple[str, str], ...]]
"""The path of a collection, and its selectors."""
Stream = Callable[[str, Mapping[str, str]], Iterable[object]]

_PATH = re.compile(r"(/(?:api/[^/]+|apis/[^/]+/[^/]+)(?:/namespaces/[^/]+)?/[^/]+)(?:/([^/]+))?")
_MOST_WATCHES = 8
_RETRY_SECONDS = 15


def selection_of(path: str, query: Mapping[str, object]) -> Selection | None:
    """What to watch for a GET of `path`. None for discovery, health checks and subresources."""
    if not (found := _PATH.fullmatch(path)):
        return None
    collection, name = found.groups()
    if name:
        return collection, (("fieldSelector", f"metadata.name={name}"),)
    return collection, tuple((key, str(query[key])) for key in ("fieldSelector", "labelSelector") if query.get(key))


class Watches:
    """Only a reason to look again. No verdict comes from an event, so a watch that fails costs time and no more."""

    def __init__(self, stream: Stream) -> None:
        self.changed = threading.Event()
        self._stream = stream
        self._reads: set[Selection | None] = set()
        self._started: set[Selection] = set()
        self._live: set[Selection] = set()
        self._closed = threading.Event()

    def note(self, method: str, path: str, query: Mapping[str, object]) -> None:
        self._reads.add(selection_of(path, query) if method == "GET" else None)

    def follow(self) -> bool:
        """Watch what was read since the last call. Says whether every change to it is now heard of."""
        reads, self._reads = self._reads, set()
        for selection in list(filter(None, reads - self._started))[: _MOST_WATCHES - len(self._started)]:
            self._started.add(selection)
            threading.Thread(target=self._watch, args=[selection], daemon=True).start()
        return bool(reads) and reads <= self._live

    def close(self) -> None:
        self._closed.set()

    def _watch(self, selection: Selection) -> None:
        path, selectors = selection
        while not self._closed.is_set():
            retry_at = time.monotonic() + _RETRY_SECONDS
            try:
                for _ in self._stream(path, dict(selectors)):
                    if self._closed.is_set():
                        return
                    self._live.add(selection)
                    self.changed.set()
            except ApiFault:
                pass  # The right to read may not include `watch`. The gate's own requests report any other fault.
            if selection in self._live:
                self._live.discard(selection)
                self.changed.set()
            self._closed.wait(retry_at - time.monotonic())
