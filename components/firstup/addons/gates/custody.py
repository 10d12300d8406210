"""An add-on's custody gate: a record, from one run to the next, of what it installed and who owns that."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from firstup._support.status import Failed, Ready, Status
from firstup.errors import GateError
from firstup.gates.base import Check, Cleanup, Condition, GateRun, Guard
from firstup.gates.cloud import clouds_in
from firstup.gates.connection import client_for
from firstup.gates.loop import CLOUD_API, Poll
from firstup.kube import releases
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import HELM_RELEASE, Address, Ref

T = TypeVar("T")


class CustodyRecord(Check, Cleanup, Guard):
    pace = CLOUD_API

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """It asks the cluster only about a release that is new to the stack, or that is to be installed once."""
        record = remember(gate.previous, gate.condition)
        release = next((Address.parse(one).ref for one in record["holds"] if is_release(one)), None)
        if release and record["owner"] == "firstup":
            _refuse_if_taken(gate, release)
        if release and record["owner"] == "bootstrap" and not record.get("isSeeded"):
            record |= _seeding(gate, record)
        if gate.previous and is_first_format(gate.previous) and record["owner"] == "firstup":
            record["everStated"] = sorted({*record["everStated"], *_stated_before(gate, release)})
        return record

    def run(self) -> Status:
        return self._let_go()

    @functools.cached_property
    def _let_go(self) -> Poll:
        """Has EKS give up a managed add-on that is handed over, and leave its pods."""
        before, now = self.gate.previous or {}, self.gate.condition
        if not before.get("managed") or now.get("managed") or before.get("cluster") != now.get("cluster"):
            return lambda: Ready("recorded")
        if clouds := clouds_in(self.gate.access):
            return clouds[0].release_addon(before["managed"])
        return lambda: Failed("the cluster's own update did not finish", advice="Fix that first.")

    def clean_up(self) -> Status:
        record = self.gate.condition
        if is_first_format(record) and not record["handedOver"] and record["holds"]:
            self.gate.warn(
                "firstup 0.1.0 stored this add-on as retained, so Pulumi leaves the following in the cluster. "
                "Unless the stack still declares them, or the cluster goes too, remove them with kubectl or "
                f"`helm uninstall`: {', '.join(Ref.parse(hold).title for hold in record['holds'])}."
            )
        return Ready("forgotten")


def _refuse_if_taken(gate: GateRun, release: Ref) -> None:
    """Helm would refuse too, but only in the `up`, which may then go on to delete the release under its old name."""
    without = remember(gate.previous, {**gate.condition, "holds": []})["installed"]
    was_installed = any(Address.parse(one).ref == release for one in without)
    before = gate.previous or {}
    was_let_go = before.get("owner") == "external" or (before.get("owner") == "bootstrap" and "notes" in before)
    if (was_installed and not was_let_go) or gate.condition.get("takesOver"):
        return
    if not _ask(gate, lambda client: releases.statuses(client, release) - {"uninstalled"}):
        return
    exists = f"the Helm release {release.namespace}/{release.name} exists"
    take = "To take it over, import it as docs/guides/addons.md describes."
    if was_let_go:
        raise GateError(f"{exists}, and has been left to another owner.\nPut `owner` back. {take}")
    raise GateError(
        f"{exists}, and this add-on did not install it.\n"
        "If you renamed the add-on or its cluster, keep the old name, or give the component "
        f'`aliases=[pulumi.Alias(name="OLD")]`. If the release belongs to someone else, set `owner: external`. {take}'
    )


def _seeding(gate: GateRun, record: dict[str, Any]) -> dict[str, Any]:
    """`isSeeded` forbids an install. It is set only once it matters, so that the second `up` shows no change."""
    refs = [Address.parse(one).ref for one in record["installed"] if is_release(one)]
    statuses = _ask(gate, lambda client: {status for ref in refs for status in releases.statuses(client, ref)})
    if releases.was_deployed(statuses or ()):
        return {"notes": {"wasDeployed": True}}
    before = gate.previous or {}
    was_handed_over = bool(before) and before.get("owner") != "bootstrap" and before.get("owner") != "external"
    return {"isSeeded": True} if record.get("notes") or (was_handed_over and not statuses) else {}


def _stated_before(gate: GateRun, release: Ref | None) -> list[str]:
    """0.1.0 did not record it, and an `up` may both upgrade firstup and remove the last value."""
    if addon := gate.condition.get("managed"):
        return ["values"] if any(cloud.addon_has_values(addon) for cloud in clouds_in(gate.access)) else []
    return ["values"] if release and _ask(gate, lambda client: releases.has_values(client, release)) else []


def _ask(gate: GateRun, question: Callable[[KubeClient], T]) -> T | None:
    """None without an answer: a preview may come before the cluster, or before the right to use it."""
    if not gate.access:
        return None
    try:
        with contextlib.closing(client_for(gate.access)) as client:
            return question(client)
    except ApiFault:
        return None


Record = Mapping[str, Any]


def digest(identifier: str) -> str:
    return hashlib.sha256(identifier.encode()).hexdigest()[:12]


def remember(previous: Record | None, declared: Record) -> dict[str, Any]:
    """`declared`, with these from the runs before it. Doing it twice changes nothing.

    providers: every name that the add-on's provider has had on this cluster.
    unmarked: the objects that were installed before firstup marked them.
    installed: what a hand-over must let go of.
    sentTo: the namespace of those among them whose address has none, which a hand-over may no longer state.
    everStated: the keys that have had a value, which the cloud or Helm would keep unless told to reset it.
    """
    before = _migrated(previous, declared) if previous and is_first_format(previous) else previous or {}
    cluster = declared.get("cluster") or before.get("cluster")
    here = before if before.get("cluster") in (cluster, None) else {}
    holds, installed = declared["holds"], before.get("installed", [])
    if declared["owner"] == "firstup":
        # A release's move to another namespace may fail and be reverted.
        installed = [*(one for one in here.get("installed", []) if is_release(one) and one not in holds), *holds]
    elif declared["owner"] == "bootstrap":
        installed = [*installed, *(one for one in holds if is_release(one) and one not in installed)]
    refs = {str(Address.parse(one).ref) for one in holds}
    return {
        **{key: here[key] for key in ("notes", "isSeeded") if key in here},
        **({"sentTo": before["sentTo"]} if "sentTo" in before and declared["owner"] != "firstup" else {}),
        **declared,
        "cluster": cluster,
        "providers": sorted({*here.get("providers", []), f"{declared['provider']}@{cluster}"}) if cluster else [],
        "unmarked": [ref for ref in here.get("unmarked", []) if ref in refs],
        "installed": installed,
        "everStated": sorted({*here.get("everStated", []), *declared["stated"]}),
    }


def is_first_format(record: Record) -> bool:
    """Stored by 0.1.0, whose objects and releases are all `retainOnDelete` in the state."""
    return "owner" not in record


def is_release(address: str) -> bool:
    return Address.parse(address).ref[:2] == HELM_RELEASE


def _migrated(old: Record, declared: Record) -> dict[str, Any]:
    was_ours = not old["handedOver"]
    held = [one for one in declared["holds"] if str(Address.parse(one).ref) in old["holds"]]
    releases = [str(Address("v3", ref)) for ref in map(Ref.parse, old["holds"]) if ref[:2] == HELM_RELEASE]
    installed = [*(one for one in held if not is_release(one)), *releases]
    return {
        "cluster": digest(old["cluster"]),
        "unmarked": old["holds"] if was_ours else [],
        # 0.1.0 kept a `bootstrap` chart in the state too.
        "installed": installed if was_ours else releases if declared["owner"] != "external" else [],
    }
