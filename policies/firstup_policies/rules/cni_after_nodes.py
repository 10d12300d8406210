from firstup_policies.graph.order import shortest_path
from firstup_policies.rules.rule import Race, Rule, Verdicts, join_labels
from firstup_policies.stack import software, types
from firstup_policies.stack.pools import is_empty
from firstup_policies.stack.stack import Stack, gates


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        if not cluster.has_no_bootstrap_addons or cluster.supplies_own_nodes:
            continue
        cnis = software.cnis(cluster)
        need_ready_nodes = [g for g in cluster.of_type(types.NODE_GROUP) if not is_empty(g)] + gates(cluster, "nodes")
        # One CNI that can start is enough: another may be chained to it later.
        if not all(cni.after_any(need_ready_nodes) for cni in cnis):
            continue
        for cni in cnis:
            blocked = sorted(filter(cni.after, need_ready_nodes), key=lambda resource: resource.urn)
            route = " -> ".join(dict.fromkeys(step.label for step in shortest_path(cni, blocked[0])))
            harm = (
                f"It waits for {join_labels(blocked)}, whose nodes cannot turn Ready without it. "
                "The cluster has no bootstrap CNI, so this is certain to fail."
            )
            fix = f"Break the path {route}, and let the nodes wait for the CNI instead (with skipAwait on a release)."
            yield Race(cni, [], harm, fix=fix, related=blocked)


RULE = Rule(
    "cni-after-nodes",
    "mandatory",
    find,
    summary="The only CNI of an EKS cluster waits for nodes that cannot turn Ready without it.",
    why="""
        With `bootstrapSelfManagedAddons` off, EKS installs no network plugin. A managed node group is not created until
        its nodes are Ready, and they are not Ready until a CNI runs. A CNI that waits for the group never starts, and
        the group ends in NodeCreationFailure.
    """,
    silent=(
        "with the bootstrap add-ons, which are on by default, and on Auto Mode",
        "for autoscaling groups, Fargate profiles and empty groups, which wait for no Ready node",
        "if another CNI does not wait for the nodes",
    ),
    example="""
          cluster = eks("shop", bootstrap_self_managed_addons=False)
        - workers = node_group("workers", cluster)
        - addon("vpc-cni", cluster, after(workers))
        + cni = addon("vpc-cni", cluster)
        + node_group("workers", cluster, after(cni))
    """,
)
