"""Whether an object shows a condition."""

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.kube.objects import Object, absence, condition, is_leaving, is_true, unseen_change

INSTALLER_ADVICE = "Check its name, and that the gate depends on whatever installs it."


def condition_status(title: str, item: Object | None, kind: str, wanted: str) -> Status:
    if item is None or is_leaving(item):
        return Waiting(absence(title, item), advice=INSTALLER_ADVICE)
    found, advice = condition(item, kind), "See the object's events and its controller's log."
    generation = item["metadata"].get("generation", 0)
    observed = found.get("observedGeneration", (item.get("status") or {}).get("observedGeneration", generation))
    if isinstance(observed, int) and observed < generation:
        return Waiting(unseen_change(title), advice=advice)
    if found.get("status") == wanted:
        return Ready(f"{title} has {kind}={wanted}")
    seen = f"{title} has {kind}={found['status']}, not {wanted}" if found else f"{title} has no {kind} condition"
    # By convention these two mean that the controller has given up.
    for terminal in {"Failed", "Stalled"} - {kind}:
        if is_true(item, terminal):
            return Failed(f"{seen}, and is {terminal}", _reason(condition(item, terminal)), advice)
    return Waiting(seen, _reason(found), advice)


def _reason(found: Object) -> str:
    text = ": ".join(filter(None, [found.get("reason"), found.get("message")]))
    return sentence(text) if text else ""
