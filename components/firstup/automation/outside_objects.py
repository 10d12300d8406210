"""Refuses a destroy that the teardown gate would stop, before anything is deleted."""

import json
from collections.abc import Iterator

from firstup.automation.definition import Definition
from firstup.automation.engine import Engine
from firstup.automation.state import State, revealed
from firstup.clusters.teardown import outside_objects
from firstup.errors import EngineError, GateError
from firstup.kube.objects import HELM_RELEASE, Ref

_RELEASE_TYPE = "kubernetes:helm.sh/v3:Release"


def require_no_outside_objects(stack: Definition, state: State, engine: Engine) -> None:
    leaving = [list(ref) for ref in deleted_objects(state)]
    for gate in state.gates("teardown"):
        if gate["condition"]["deleteOutsideObjects"]:
            continue
        # In a process of its own, since the credentials may be in the stack's `env`.
        done = engine.run_python(outside_objects.__name__, json.dumps({"gate": gate, "leaving": leaving}))
        if done.status:
            reason = done.stderr.strip().rpartition("\n")[2]
            raise EngineError(f"{stack.name}: the look for outside load balancers failed: {reason}")
        if refusal := json.loads(done.stdout):
            raise GateError(refusal["message"], gate=gate["name"], observation=refusal["observation"])


def deleted_objects(state: State) -> Iterator[Ref]:
    """The Kubernetes objects and Helm releases that a destroy has their provider delete."""
    for one in state.resources:
        token, deleted_with = one["type"], one.get("deletedWith")
        stays = one.get("external") or one.get("retainOnDelete") or token.endswith("Patch")
        goes_with_cluster = deleted_with and not _type_of(deleted_with).startswith("kubernetes:")
        if stays or goes_with_cluster or not (token.startswith("kubernetes:") and one.get("custom")):
            continue
        outputs = revealed(one.get("outputs") or {})
        if token == _RELEASE_TYPE:
            named = {**outputs, **(outputs.get("status") or {})}
            yield Ref(*HELM_RELEASE, named.get("namespace") or "default", named.get("name", ""))
        elif (outputs.get("metadata") or {}).get("name") and outputs.keys() >= {"apiVersion", "kind"}:
            yield Ref.of(outputs)


def _type_of(urn: str) -> str:
    return urn.split("::", 3)[2].rpartition("$")[2]
