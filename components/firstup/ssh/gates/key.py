"""The gate that makes an SSH key once."""

from firstup._support.status import Ready, Status
from firstup.gates.base import Step
from firstup.ssh import keys


class KeyStep(Step):
    once = True
    does = "makes an SSH key"

    def run(self) -> Status:
        return Ready("made a key", {"privateKey": keys.generate()})
