"""Tells the user which hand-made records the stack no longer needs."""

from firstup._support.status import Ready, Status
from firstup.gates.base import Cleanup


class ManualRecordsCleanup(Cleanup):
    prunes = True

    holds: list[str]

    def clean_up(self) -> Status:
        # A record that points at a released address hands the name to that address's next owner.
        for record in self.holds:
            self.gate.warn(
                f"An entry of the stack no longer needs this DNS record. Delete it, unless another does: {record}"
            )
        return Ready("nothing to wait for")
