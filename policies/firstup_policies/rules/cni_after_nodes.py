from firstup_policies.graph.order import shortest_path
from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, join_labels
from firstup_policies.stack import software, types
from firstup_policies.stack.cni import lacks_cni
from firstup_policies.stack.pools import is_empty
from firstup_policies.stack.stack import Stack, gates


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        if cluster.supplies_own_nodes:
            continue
        cnis = software.cnis(cluster)
        if not cluster.has_no_bootstrap_addons:
            cnis = [cni for cni in cnis if software.name_of(cni) != "vpc-cni"]
        waiting = [g for g in cluster.of_type(types.NODE_GROUP) if not is_empty(g)] + gates(cluster, "nodes")
        need_ready_nodes = [resource for resource in waiting if cnis and lacks_cni(stack, cluster, resource)]
        # One CNI that can start is enough: another may be chained to it later.
        if not all(cni.after_any(need_ready_nodes) for cni in cnis):
            continue
        for cni in cnis:
            blocked = sorted(filter(cni.after, need_ready_nodes), key=lambda resource: resource.urn)
            route = " -> ".join(dict.fromkeys(step.label for step in shortest_path(cni, blocked[0])))
            harm = (
                f"It waits for {join_labels(blocked)}, whose nodes cannot turn Ready without it. "
                "They start without the CNI plugin of EKS, so this is certain to fail."
            )
            fix = f"Break the path {route}, and let the nodes wait for the CNI instead (with skipAwait on a release)."
            yield Race(cni, [], harm, fix=fix, related=blocked)


RULE = Rule(
    "cni-after-nodes",
    "mandatory",
    find,
    summary="The only CNI plugin of an EKS cluster depends on nodes that cannot become Ready without that plugin.",
    why="""
        With `bootstrapSelfManagedAddons` off, EKS installs no CNI (pod network) plugin. The creation of a managed node
        group finishes only when its nodes are Ready, and a node is Ready only when a CNI plugin runs on it. A CNI
        plugin that depends on the node group therefore never starts, and the node group fails with
        `NodeCreationFailure`. The same holds for a node group that waits for a patch or a command which takes the
        `aws-node` DaemonSet off its nodes.
    """,
    silent=(
        "EKS installs its own CNI plugin, which it does by default, or the cluster uses EKS Auto Mode.",
        (
            "The CNI plugin depends only on Auto Scaling groups, Fargate profiles or empty node groups, none of which "
            "waits for a Ready node."
        ),
        "The cluster has another CNI plugin that does not depend on the nodes.",
    ),
    example=Example(
        setup=(eks_cluster("bootstrap_self_managed_addons=False"),),
        wrong="""
            # Wrong: the CNI plugin waits for the nodes, and the nodes wait for a CNI plugin.
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn="arn:aws:iam::111122223333:role/eks-node",
                subnet_ids=subnet_ids,
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
            )
            aws.eks.Addon(
                "vpc-cni",
                cluster_name=cluster.name,
                addon_name="vpc-cni",
                opts=pulumi.ResourceOptions(depends_on=[workers]),
            )
        """,
        right="""
            cni = aws.eks.Addon("vpc-cni", cluster_name=cluster.name, addon_name="vpc-cni")
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn="arn:aws:iam::111122223333:role/eks-node",
                subnet_ids=subnet_ids,
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
                opts=pulumi.ResourceOptions(depends_on=[cni]),
            )
        """,
    ),
)
