"""An add-on's custody gate: a record that deletes nothing."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from firstup.errors import GateError
from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.status import Ready
from firstup.gates.status.custody import is_first_format, is_release, remember
from firstup.kube import releases
from firstup.kube.faults import ApiFault
from firstup.kube.objects import Address, Ref
from firstup.optional import load

if TYPE_CHECKING:
    from firstup.kube.client import KubeClient

T = TypeVar("T")


def check(job: Job) -> dict[str, Any]:
    """It asks the cluster only about a release that is new to the stack, or that is to be installed once."""
    record = remember(job.previous, job.condition)
    release = next((Address.parse(one).ref for one in record["holds"] if is_release(one)), None)
    if release and record["owner"] == "firstup":
        _refuse_if_taken(job, release)
    if release and record["owner"] == "bootstrap" and not record.get("isSeeded"):
        record |= _seeding(job, record)
    if job.previous and is_first_format(job.previous) and record["owner"] == "firstup":
        record["everStated"] = sorted({*record["everStated"], *_stated_before(job, release)})
    return record


@contextlib.contextmanager
def let_go(job: Job) -> Iterator[Check]:
    """Has EKS give up a managed add-on that is handed over, and leave its pods."""
    before, now = job.previous or {}, job.condition
    if before.get("managed") and not now.get("managed") and before.get("cluster") == now.get("cluster"):
        yield load("firstup.aws.probes.managed_addon:letting_go")(job.access, before["managed"])
    else:
        yield lambda: Ready("recorded")


@contextlib.contextmanager
def name_leftovers(job: Job) -> Iterator[Check]:
    record = job.condition
    if is_first_format(record) and not record["handedOver"] and record["holds"]:
        job.warn(
            "firstup 0.1.0 stored this add-on as retained, so Pulumi leaves the following in the cluster. "
            "Unless the stack still declares them, or the cluster goes too, remove them with kubectl or "
            f"`helm uninstall`: {', '.join(Ref.parse(hold).title for hold in record['holds'])}."
        )
    yield lambda: Ready("forgotten")


def _refuse_if_taken(job: Job, release: Ref) -> None:
    """Helm would refuse too, but only in the `up`, which may then go on to delete the release under its old name."""
    without = remember(job.previous, {**job.condition, "holds": []})["installed"]
    was_installed = any(Address.parse(one).ref == release for one in without)
    before = job.previous or {}
    was_let_go = before.get("owner") == "external" or (before.get("owner") == "bootstrap" and "notes" in before)
    if (was_installed and not was_let_go) or job.condition.get("takesOver"):
        return
    if not _ask(job, lambda client: releases.statuses(client, release) - {"uninstalled"}):
        return
    exists = f"the Helm release {release.namespace}/{release.name} exists"
    take = "To take it over, import it as docs/addons.md describes."
    if was_let_go:
        raise GateError(f"{exists}, and has been left to another owner.\nPut `owner` back. {take}")
    raise GateError(
        f"{exists}, and this add-on did not install it.\n"
        "If you renamed the add-on or its cluster, keep the old name, or give the component "
        f'`aliases=[pulumi.Alias(name="OLD")]`. If the release belongs to someone else, set `owner: external`. {take}'
    )


def _seeding(job: Job, record: dict[str, Any]) -> dict[str, Any]:
    """`isSeeded` forbids an install. It is set only once it matters, so that the second `up` shows no change."""
    refs = [Address.parse(one).ref for one in record["installed"] if is_release(one)]
    statuses = _ask(job, lambda client: {status for ref in refs for status in releases.statuses(client, ref)})
    if releases.was_deployed(statuses or ()):
        return {"notes": {"wasDeployed": True}}
    before = job.previous or {}
    was_handed_over = bool(before) and before.get("owner") != "bootstrap" and before.get("owner") != "external"
    return {"isSeeded": True} if record.get("notes") or (was_handed_over and not statuses) else {}


def _stated_before(job: Job, release: Ref | None) -> list[str]:
    """0.1.0 did not record it, and an `up` may both upgrade firstup and remove the last value."""
    if addon := job.condition.get("managed"):
        return list(load("firstup.aws.probes.managed_addon:stated_keys")(job.access, addon))
    return ["values"] if release and _ask(job, lambda client: releases.has_values(client, release)) else []


def _ask(job: Job, question: Callable[["KubeClient"], T]) -> T | None:
    """None without an answer: a preview may come before the cluster, or before the right to use it."""
    if not job.access:
        return None
    try:
        with load("firstup.kube.client:KubeClient")(job.access) as client:
            return question(client)
    except ApiFault:
        return None
