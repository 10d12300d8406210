"""The guard's two gates, inside the provider's process. `gates/guard.py` says how they work together."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from firstup.errors import GateError
from firstup.gates import host
from firstup.gates.probes import Job
from firstup.gates.status.guard import REPLACES_CLUSTER, Edit, edits, is_blank, is_unknown
from firstup.optional import load

ALLOW_VARIABLE = "FIRSTUP_ALLOW_DATA_LOSS"

Props = Mapping[str, Any]

_LOOKUPS = {
    "eks": "firstup.aws.probes.fixed_keys:of_control_plane",
    "eks-network": "firstup.aws.probes.fixed_keys:of_network",
}
_UNDO = "Undo the edit, or leave out `--replace`."

# The engine gives a backstop only its old inputs. Where this has no entry for it, as under `--target`, it refuses.
_wanted: dict[str, Props] = {}


def check(job: Job) -> dict[str, Any]:
    """`refused` replaces the guard, for which the engine must first ask the backstop."""
    condition = job.condition
    keys, is_first_check = condition["keys"], condition["owner"] not in _wanted
    _wanted[condition["owner"]] = condition
    if job.previous is not None:
        refused = [edit for edit in edits(job.previous["keys"], keys) if not edit.is_allowed]
        _warn_of_accepted(job, condition["name"], refused)
        return {**condition, "refused": [edit.path for edit in refused]}
    # Release 0.1.0 kept no record, so only the cloud knows what it made. A replaced guard is checked again without one.
    if is_first_check and job.access and not is_unknown(job.access) and not _is_allowed(condition["name"]):
        live = load(_LOOKUPS[job.access["lookup"]])(job)
        found = {path: {"value": value} for path, value in live.items()}
        exact = {path: {**key, "leaves": []} for path, key in keys.items()}
        if refusal := _refusal(condition["name"], edits(found, exact)):
            raise GateError(refusal)
    return {**condition, "refused": []}


def check_stack(job: Job) -> Props:
    """This guard has no backstop, and refuses by itself."""
    record = job.previous
    if record and record["ownsCluster"]:
        made = edits(record["keys"], job.condition["keys"])
        if refusal := _refusal(record["name"], made):
            raise GateError(refusal)
        _warn_of_accepted(job, record["name"], made)
    return job.condition


def backstop(olds: Props, news: Props) -> str | None:
    record = olds["condition"]
    name = record["name"]
    wanted = _wanted.get(record["owner"])
    made = edits(record["keys"], wanted["keys"] if wanted else {})
    if is_blank(news["triggers"]) or (is_blank(news["condition"]) and wanted is None):
        if _is_allowed(name) or _is_a_destroy():
            return None
        causes = [str(edit) for edit in made if edit.move in edit.new["leaves"]]
        return "\n".join([*(causes or [f"This run would {record['loss']}."]), _UNDO, _opt_in(name)])
    if not is_blank(news["condition"]) and news["triggers"][:1] != olds["triggers"][:1]:
        return None  # What the record describes is gone already.
    return _refusal(name, made)


def stand_by(olds: Props, news: Props) -> str | None:
    """The backstop of a stack that has none yet, for gates that only a replaced control plane takes along."""
    gate = olds["name"]
    # A pool's gate has the pool in its condition, and only the cluster in its access.
    of_cluster = news["access"] if news["kind"] == "kapsule-pool" else news["condition"]
    if not is_blank(of_cluster) or any(gate.startswith(f"{name}-") for name in _allowed_names()) or _is_a_destroy():
        return None
    guards = [guard for guard in _wanted.values() if gate.startswith(f"{guard['name']}-")]
    name = max((guard["name"] for guard in guards), key=len, default=gate.rpartition("-")[0])
    keys = {path: key for guard in guards for path, key in guard["keys"].items() if guard["name"] == name}
    paths = [f"`{path}`" for path, key in sorted(keys.items()) if "change" not in (*key["allows"], *key["ignores"])]
    causes = f" An edit of one of these keys does that: {', '.join(paths)}." if paths else ""
    return "\n".join([f"This run would {REPLACES_CLUSTER}.{causes}", _UNDO, _opt_in(name)])


def _is_a_destroy() -> bool:
    """The engine asks the dependents of a destroy's target just as it asks those of a resource that it replaces."""
    return not (_wanted or host.may_have_program())


def _refusal(name: str, made: Sequence[Edit]) -> str | None:
    refused = [edit for edit in made if edit.is_ignored or not (edit.is_allowed or _is_allowed(name))]
    loses = not all(edit.is_ignored for edit in refused)
    return "\n".join([*map(str, refused), *(["Undo the edit.", _opt_in(name)] if loses else [])]) or None


def _warn_of_accepted(job: Job, name: str, refused: Sequence[Edit]) -> None:
    for edit in refused:
        if _is_allowed(name) and not edit.is_ignored:
            job.warn(f"{ALLOW_VARIABLE} is set for {name}. {edit}")


def _opt_in(name: str) -> str:
    return f"To accept the loss, run once with {ALLOW_VARIABLE}={name}."


def _allowed_names() -> list[str]:
    return [name for entry in os.environ.get(ALLOW_VARIABLE, "").split(",") if (name := entry.strip())]


def _is_allowed(name: str) -> bool:
    return name in _allowed_names()
