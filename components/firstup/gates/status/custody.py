"""What an add-on's custody gate remembers from one run to the next."""

import hashlib
from collections.abc import Mapping
from typing import Any

from firstup.kube.objects import HELM_RELEASE, Address, Ref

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
