from firstup_policies.graph import Resource
from firstup_policies.rules.example import NODE_GROUP, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts, join_labels
from firstup_policies.stack import catalog, software, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.cni import may_lack_cni
from firstup_policies.stack.pods import WORKLOADS, pods_of, waits_for_pods
from firstup_policies.stack.pools import Pool, pools_of, selected
from firstup_policies.stack.stack import Stack, gates

_AUTOSCALERS = ("karpenter", "cluster-autoscaler", "aws-cluster-autoscaler")
_OTHER_MACHINES = (types.AUTOSCALING_GROUP, "spotinst:aws/ocean:Ocean")
_STALLS = {
    types.ADDON: "It may stall: an add-on that starts without nodes turns DEGRADED, and is slow to recover.",
    types.RELEASE: "It may stall, and fails if no node is ready within Helm's timeout, 5 minutes by default.",
}
_STALL = "It may stall, and fails if no node is ready within its timeout, 10 minutes by default."
_DEADLOCK = "It is certain to fail: it waits for its pods, and every pool that could run them waits for it."


def find(stack: Stack) -> Verdicts:
    unassigned = [r for r in stack.graph.of_type(*_OTHER_MACHINES) if stack.clusters.of(r) is None]
    for cluster in stack.clusters.all:
        pools = pools_of(cluster, stack.machines)
        if cluster.resource is None or cluster.supplies_own_nodes or not pools:
            continue
        # A gate that follows no known pool has seen some other nodes. Machines after the cluster may well join it.
        evidence = [gate for gate in gates(cluster, "nodes") if not gate.after_any(pool.resource for pool in pools)]
        evidence += [group for group in unassigned if group.after(cluster.resource)]
        autoscalers = [r for name, found in software.installed(cluster).items() if name in _AUTOSCALERS for r in found]
        needs_cni = may_lack_cni(stack, cluster)
        for subject in cluster.of_type(*software.INSTALLERS, *WORKLOADS):
            if waits_for_pods(subject) and not subject.after_any(evidence):
                yield from _check_workload(subject, cluster, pools, autoscalers, needs_cni=needs_cni)


def _check_workload(
    subject: Resource, cluster: Cluster, pools: list[Pool], autoscalers: list[Resource], *, needs_cni: bool
) -> Verdicts:
    pods = pods_of(subject)
    if subject in autoscalers:
        pools = [pool for pool in pools if pool.resource.type not in types.KARPENTER_POOLS]
    candidates = selected(pools, pods.node_selector)
    if any(subject.after(pool.resource) and pool.can_run(pods) for pool in candidates):
        return
    name = software.name_of(subject)
    usable = [pool.resource for pool in candidates if pool.can_run(pods)]
    deadlock = all(pool.after(subject) for pool in usable)
    if subject.type == types.ADDON and not name:
        yield Undecided(subject, "the add-on's name cannot be read, so it may or may not need nodes")
    elif catalog.lookup(name).is_cni and needs_cni:
        # Nodes need it to turn Ready, so it has to start beside them.
        if usable and deadlock:
            yield Race(
                subject,
                [],
                _DEADLOCK,
                fix=f"Set skipAwait on it, or let {join_labels(usable)} start beside it.",
                related=usable,
            )
    elif usable:
        harm = _DEADLOCK if deadlock else _STALLS.get(subject.type, _STALL)
        # On the provider, the edge would hold back a CNI that the nodes need.
        holds_cni = needs_cni and any(cni.provider is subject.provider for cni in software.cnis(cluster))
        yield Race(subject, usable, harm, any_of=True, on_provider=False if holds_cni else None)
    elif autoscalers and subject not in autoscalers:
        yield Undecided(subject, f"no pool can run its pods now, but {join_labels(autoscalers, 'or')} may add nodes")
    else:
        others = list(dict.fromkeys(pool.resource for pool in pools))
        harm = (
            f"It is certain to fail: none of the cluster's pools ({join_labels(others)}) can run its pods. "
            "Each is empty, has a taint that they do not tolerate, or does not match them."
        )
        yield Race(
            subject, [], harm, fix="Add a pool that can, or a toleration, and wait for that pool.", related=others
        )


RULE = Rule(
    "addon-before-nodes",
    "mandatory",
    find,
    summary=(
        "An add-on, Helm release or workload waits for its pods, but does not depend on a node pool that can run them."
    ),
    why="""
        A new cluster has no nodes. An EKS managed add-on that is created before the first node turns DEGRADED and is
        slow to recover. A Helm release or workload that is created before the first node can run into its timeout. On
        destroy, Pulumi can delete the nodes first.

        On EKS, a node pool is a managed node group, a Fargate profile, an Auto Scaling group, a CloudFormation stack of
        nodes or a single instance. The rule also knows the pools of Kapsule, GKE, AKS, DigitalOcean, Linode and Civo,
        and those that are created as a part of the cluster. A pool does not count if it is empty, has a taint that the
        pods do not tolerate, or does not match the pods' node selector or namespace. The finding says whether the
        result is a possible stall or a certain failure.
    """,
    silent=(
        "The resource is a DaemonSet or a chart that holds only CRDs, has zero replicas, or sets `skipAwait`.",
        (
            "The resource is a CNI plugin that starts at the same time as the nodes, on a cluster with "
            "`bootstrapSelfManagedAddons` off, or whose `aws-node` DaemonSet the program patches away or deletes."
        ),
        (
            "The cluster starts or takes nodes by itself, as with EKS Auto Mode, EKS hybrid nodes, Scaleway Kosmos, "
            "GKE Autopilot and node auto-provisioning."
        ),
        "Another stack creates the cluster, or all of the cluster's node pools.",
    ),
    example=Example(
        setup=(
            eks_cluster(),
            NODE_GROUP,
        ),
        wrong="""
            # Wrong: CoreDNS is created at the same time as the nodes that it needs.
            aws.eks.Addon("coredns", cluster_name=cluster.name, addon_name="coredns")
        """,
        right="""
            aws.eks.Addon(
                "coredns",
                cluster_name=cluster.name,
                addon_name="coredns",
                opts=pulumi.ResourceOptions(depends_on=[workers]),
            )
        """,
    ),
)
