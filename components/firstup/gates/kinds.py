"""The kinds of gate, and what each does when.

Kinds are stored in users' state: add to the table, never rename in it. Their code loads on use, since most runs
probe nothing and a cloud's SDK may not be installed.
"""

from dataclasses import dataclass

from firstup.gates.loop import CLOUD_API, DNS, KUBERNETES, Pace

_PROBES = "firstup.gates.probes"
_KUBEADM = "firstup.kubeadm.probes"
# The provider's preview sends new objects to the cluster as dry runs, and so to its webhooks.
_DEAD_WEBHOOK = "If a webhook that is down fails the preview, add `--skip-preview`."
_STAND_BY = f"{_PROBES}.guard:stand_by"


@dataclass(frozen=True)
class Kind:
    pace: Pace = KUBERNETES
    on_up: str | None = None
    """A probe, run when the gate is created or what it guards changes."""
    once: bool = False
    """`on_up` runs again only for another `condition.cluster`."""
    on_delete: str | None = None
    """A probe, run when the gate is deleted."""
    prunes: bool = False
    """`on_delete` also runs in an update, for what has left `condition.holds`."""
    on_change: str | None = None
    """A pure function of the old and the new condition, which may refuse the change in the preview."""
    on_check: str | None = None
    """A function of a `Job` that gives the condition to store, which a preview knows, or raises a `GateError`."""
    on_diff: str | None = None
    """Like `on_change`, but asked in the diff, which the engine also does before it replaces a dependency."""
    replaced_by: str | None = None
    """A key of the condition. When its value changes a new gate is made, and the old one is deleted after it."""
    resumed_by: str = "destroy"
    """The Pulumi command that a failed `on_delete` says to run again."""
    hint: str = ""
    """A last line for the error when the gate does not pass."""


KINDS = {
    "api": Kind(on_up=f"{_PROBES}.api:probe"),
    "nodes": Kind(on_up=f"{_PROBES}.nodes:probe"),
    "workload": Kind(on_up=f"{_PROBES}.workload:probe", hint=_DEAD_WEBHOOK),
    "release": Kind(on_up=f"{_PROBES}.release:probe", hint=_DEAD_WEBHOOK),
    "chart-crds": Kind(on_up=f"{_PROBES}.chart_crds:probe", once=True),
    "crd": Kind(on_up=f"{_PROBES}.objects:probe_crd"),
    "condition": Kind(on_up=f"{_PROBES}.objects:probe_condition"),
    "webhook": Kind(on_up=f"{_PROBES}.webhook:probe", hint=_DEAD_WEBHOOK),
    "pod-identity": Kind(on_up=f"{_PROBES}.pod_identity:probe"),
    "imports": Kind(on_up=f"{_PROBES}.imports:probe", once=True),
    "version": Kind(on_change="firstup.gates.status.versions:refusal"),
    "guard": Kind(on_check=f"{_PROBES}.guard:check", replaced_by="refused"),
    "stack-guard": Kind(on_check=f"{_PROBES}.guard:check_stack"),
    "guard-backstop": Kind(on_diff=f"{_PROBES}.guard:backstop"),
    "apply-once": Kind(on_up=f"{_PROBES}.apply_once:probe", once=True),
    "eks-addon-once": Kind(CLOUD_API, on_up="firstup.aws.probes.addon_once:probe", once=True),
    "name": Kind(DNS, on_up="firstup.dns.probes.name:probe"),
    "load-balancer": Kind(CLOUD_API, on_up="firstup.aws.probes.load_balancer:probe"),
    "kapsule-pool": Kind(CLOUD_API, on_up="firstup.scaleway.probes.pool:probe", on_diff=_STAND_BY),
    "eks-pool-size": Kind(CLOUD_API, on_up="firstup.aws.probes.pool_size:probe"),
    "eks-pool-settings": Kind(on_check="firstup.gates.status.pool_settings:remember"),
    "kapsule-pool-settings": Kind(
        CLOUD_API,
        on_up="firstup.scaleway.probes.pool_settings:probe",
        on_change="firstup.gates.status.pool_settings:refusal",
    ),
    "scaleway-values": Kind(on_check="firstup.gates.status.scaleway_values:assign"),
    "scaleway-record": Kind(
        CLOUD_API,
        on_up="firstup.scaleway.probes.records:probe_write",
        on_delete="firstup.scaleway.probes.records:probe_remove",
        replaced_by="record",
    ),
    "role-policies": Kind(on_change="firstup.gates.status.role_policies:refusal"),
    "manual-records": Kind(on_delete="firstup.dns.probes.leftovers:probe", prunes=True),
    "target-health": Kind(CLOUD_API, on_up="firstup.aws.probes.target_health:probe"),
    "ssh-key": Kind(on_up="firstup.ssh.probes:probe_key", once=True),
    "ssh-host": Kind(CLOUD_API, on_up="firstup.ssh.probes:probe_host", once=True),
    "kubeadm-quorum": Kind(
        on_change="firstup.gates.status.kubeadm:refusal", on_check=f"{_KUBEADM}.checks:with_stack", on_diff=_STAND_BY
    ),
    "kubeadm-instances": Kind(on_check=f"{_KUBEADM}.checks:of_instances"),
    "kubeadm-claim": Kind(
        CLOUD_API,
        on_check=f"{_KUBEADM}.checks:with_id",
        on_up=f"{_KUBEADM}.node:probe_claim",
        on_delete=f"{_KUBEADM}.leave:probe_claim",
        replaced_by="machine",
    ),
    "kubeadm-node": Kind(
        CLOUD_API,
        on_change="firstup.kubeadm.fixed_keys:refusal",
        on_check=f"{_KUBEADM}.checks:with_id",
        on_up=f"{_KUBEADM}.node:probe",
        on_delete=f"{_KUBEADM}.leave:probe",
    ),
    "kubeadm-addon-objects": Kind(
        CLOUD_API, on_check=f"{_KUBEADM}.checks:with_id", on_delete=f"{_KUBEADM}.addon:probe_removal", resumed_by="up"
    ),
    "kubeadm-addon": Kind(CLOUD_API, on_up=f"{_KUBEADM}.addon:probe", on_delete=f"{_KUBEADM}.addon:name_leftover"),
    "kubeadm-addon-once": Kind(CLOUD_API, on_up=f"{_KUBEADM}.addon:probe", once=True),
    "kubeadm-login": Kind(CLOUD_API, on_up=f"{_KUBEADM}.login:probe", once=True),
    "custody": Kind(
        CLOUD_API,
        on_check=f"{_PROBES}.custody:check",
        on_up=f"{_PROBES}.custody:let_go",
        on_delete=f"{_PROBES}.custody:name_leftovers",
    ),
    "drain": Kind(
        CLOUD_API,
        on_check=f"{_PROBES}.drain:note_access",
        on_delete=f"{_PROBES}.drain:probe",
        replaced_by="pool",
        resumed_by="up",
    ),
    "join": Kind(),
    "protection": Kind(),
    "teardown": Kind(CLOUD_API, on_up=f"{_PROBES}.teardown_record:claim", on_delete=f"{_PROBES}.teardown:probe"),
    "teardown-record": Kind(on_up=f"{_PROBES}.teardown_record:arm", on_delete=f"{_PROBES}.teardown_record:disarm"),
    "teardown-hold": Kind(on_delete=f"{_PROBES}.teardown_record:hold"),
    "interfaces": Kind(CLOUD_API, on_delete="firstup.aws.probes.interfaces:probe", on_diff=_STAND_BY),
}
