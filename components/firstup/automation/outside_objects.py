"""Refuses a destroy that the teardown gate would stop, before anything is deleted."""

import json
import sys
from collections.abc import Iterator

from firstup.automation.command import InterruptibleCommand
from firstup.automation.state import State, revealed
from firstup.clusters.teardown import outside_objects
from firstup.errors import EngineError, GateError
from firstup.kube.objects import HELM_RELEASE, Ref
from firstup.timeline.model import type_of

_RELEASE_TYPE = "kubernetes:helm.sh/v3:Release"


def require_no_outside_objects(stack: str, state: State, command: InterruptibleCommand) -> None:
    leaving = [list(ref) for ref in deleted_objects(state)]
    for gate in state.gates("teardown"):
        if gate["condition"]["deleteOutsideObjects"]:
            continue
        # In a process of its own, with the gates' folder and environment, which may hold the credentials.
        done = command.execute(
            [sys.executable, "-P", "-m", outside_objects.__name__],
            ".",
            {},
            json.dumps({"gate": gate, "leaving": leaving}),
        )
        if done.code:
            reason = done.stderr.strip().rpartition("\n")[2]
            raise EngineError(f"{stack}: the check for outside load balancers failed: {reason}")
        if refusal := json.loads(done.stdout):
            raise GateError(refusal["message"], gate=gate["name"], observation=refusal["observation"])


def deleted_objects(state: State) -> Iterator[Ref]:
    """The Kubernetes objects and Helm releases that a destroy has their provider delete."""
    for one in state.resources:
        token, deleted_with = one["type"], one.get("deletedWith")
        stays = one.get("external") or one.get("retainOnDelete") or token.endswith("Patch")
        goes_with_cluster = deleted_with and not type_of(deleted_with).startswith("kubernetes:")
        if stays or goes_with_cluster or not (token.startswith("kubernetes:") and one.get("custom")):
            continue
        outputs = revealed(one.get("outputs") or {})
        if token == _RELEASE_TYPE:
            named = {**outputs, **(outputs.get("status") or {})}
            yield Ref(*HELM_RELEASE, named.get("namespace") or "default", named.get("name", ""))
        elif (outputs.get("metadata") or {}).get("name") and outputs.keys() >= {"apiVersion", "kind"}:
            yield Ref.of(outputs)
