"""When the real providers look at what they wait for. They learn of a change only at their next look."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Polling:
    """In cloud seconds. The defaults are those of Terraform's plugin SDK, whose pauses double up to a limit."""

    first_pause: float = 0.2
    longest_pause: float = 10
    delay: float = 0
    """Before the first look."""
    confirmations: int = 0
    """Further looks that must agree, once the wait is over."""

    def moments(self) -> Iterator[float]:
        moment, pause = self.delay, self.first_pause
        while True:
            yield moment
            moment, pause = moment + pause, min(2 * pause, self.longest_pause)

    def noticed_after(self, seconds: float) -> float:
        """How long the provider takes over something that the cloud does in `seconds`."""
        return next(moment for moment in self.moments() if moment >= seconds) + self.confirmations * self.longest_pause


AWS = Polling()
NAT_DELETE = Polling(first_pause=10, delay=10)
CLUSTER_DELETE = Polling(first_pause=10, confirmations=2)
SCALEWAY = Polling(first_pause=5, longest_pause=5)
