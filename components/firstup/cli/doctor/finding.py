"""What one check says."""

from dataclasses import dataclass
from typing import Literal

from firstup._support.status import Ready, Status
from firstup._support.text import sentence

Level = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    """`failed` means that `pulumi up` would fail too. A `warning` may not stop it, or could not be checked."""

    level: Level
    topic: str
    message: str

    @classmethod
    def of(cls, topic: str, status: Status) -> "Finding":
        if isinstance(status, Ready):
            return cls("ok", topic, status.seen)
        return cls("failed", topic, "\n".join(filter(None, [sentence(status.seen), status.cause, status.advice])))
