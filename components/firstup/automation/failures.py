"""Turns what a failed engine said into one of firstup's errors."""

import re
from collections.abc import Sequence

from pulumi import automation as auto

from firstup.automation.events import Diagnostic, gate_of
from firstup.errors import EngineError, FirstupError, GateError, LockError
from firstup.timeline import Timeline

_CLOSING_WORDS = re.compile(r"(update|preview|refresh|destroy) failed")
# A gate's error crosses the engine as text. The tests make that text with the gates' own code, and read it back.
_FROM_GATE = f"{GateError.__name__}: "
_VERDICT = re.compile(r"(failed|(not ready|cancelled) after [^:]+): ")


def failure(
    stack: str, stderr: str, errors: Sequence[Diagnostic] = (), timeline: Timeline | None = None
) -> FirstupError:
    """The first error decides the type, since later ones are often its consequences."""
    stderr = stderr.strip().removeprefix("error: ")
    if is_error(stderr, auto.ConcurrentUpdateError):
        return LockError(f"{stack}: {stderr}\nWait for that run to end. If it is dead, call `unlock()`.")
    causes = [error for error in errors if not is_closing(error)]
    message = "\n".join(dict.fromkeys(map(_explain, causes)))
    if causes and _FROM_GATE in causes[0].message:
        said, gate = _explain(causes[0]), gate_of(causes[0].urn)
        # A gate that refuses in its diff is asked while the engine plans another resource, whose URN the error has.
        if not (gate and said.startswith(gate)):
            gate = re.split("[: ]", said)[0]
        first_line = said.removeprefix(f"{gate}: ").partition("\n")[0]
        observation = first_line[verdict.end() :] if (verdict := _VERDICT.match(first_line)) else first_line
        return GateError(message, gate=gate, observation=observation.removesuffix("."), timeline=timeline)
    said = message or stderr or "Pulumi ended without saying why. It may have been killed."
    return EngineError(f"{stack}: {said}", urns=[error.urn for error in causes if error.urn], timeline=timeline)


def is_closing(error: Diagnostic) -> bool:
    return bool(_CLOSING_WORDS.fullmatch(error.message))


def is_error(stderr: str, kind: type[auto.CommandError]) -> bool:
    return isinstance(auto.errors.create_command_error(auto.CommandResult("", stderr, 1)), kind)


def _explain(error: Diagnostic) -> str:
    if _FROM_GATE in error.message:
        return error.message.partition(_FROM_GATE)[2]
    # The engine repeats a program's error behind these words.
    message = error.message.removeprefix("an unhandled error occurred: ")
    return f"{error.urn.split('::', 3)[-1]}: {message}" if error.urn else message
