from firstup_policies.graph import Resource
from firstup_policies.graph.values import is_true
from firstup_policies.rules.example import EKS_KUBECONFIG, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import objects, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.stack import Stack

_CLASH = "EKS writes aws-auth itself when managed compute starts. If that comes first, creating the map fails."
_EARLY_PATCH = "The map does not exist until managed compute has started, so the patch may fail or be overwritten."


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        compute = cluster.of_type(types.NODE_GROUP, types.FARGATE_PROFILE)
        if not compute or (cluster.resource and cluster.resource.text("accessConfig", "authenticationMode") == "API"):
            continue
        maps = _aws_auth(cluster, types.CONFIG_MAP)
        if creates := [config_map for config_map in maps if not _may_exist(config_map)]:
            yield from (Race(pool, creates, _CLASH, any_of=True) for pool in compute if not pool.after_any(creates))
        if cluster.resource and not maps:
            for patch in _aws_auth(cluster, types.CONFIG_MAP_PATCH):
                if not patch.after_any(compute):
                    yield Race(patch, compute, _EARLY_PATCH, any_of=True)


def _aws_auth(cluster: Cluster, token: str) -> list[Resource]:
    named = [resource for resource in cluster.of_type(token) if resource.get("metadata", "name") == "aws-auth"]
    return [resource for resource in named if objects.namespace_of(resource) == "kube-system"]


def _may_exist(config_map: Resource) -> bool:
    upserts = config_map.provider is not None and is_true(config_map.provider.get("upsertExistingObjects"))
    return upserts or objects.is_forced(config_map)


RULE = Rule(
    "aws-auth-race",
    "mandatory",
    find,
    summary="The stack creates or patches the `aws-auth` ConfigMap while EKS may be writing the same ConfigMap.",
    why="""
        EKS creates the ConfigMap `kube-system/aws-auth` when the first managed node group or Fargate profile starts. A
        program that creates the ConfigMap itself must do so before every node group and Fargate profile. A program that
        patches the ConfigMap must wait for at least one node group or Fargate profile. EKS access entries replace the
        ConfigMap and have no such race.
    """,
    silent=(
        "The cluster's authentication mode is `API`, or all of its nodes are self-managed.",
        "The program takes over an existing ConfigMap, with `pulumi.com/patchForce` or `upsertExistingObjects`.",
    ),
    example=Example(
        setup=(
            eks_cluster(),
            EKS_KUBECONFIG,
            """
            provider = k8s.Provider("shop", kubeconfig=kubeconfig)
            roles = [{"rolearn": "arn:aws:iam::111122223333:role/ops", "groups": ["system:masters"]}]
            aws_auth = k8s.core.v1.ConfigMap(
                "aws-auth",
                metadata={"name": "aws-auth", "namespace": "kube-system"},
                data={"mapRoles": pulumi.Output.json_dumps(roles)},
                opts=pulumi.ResourceOptions(provider=provider),
            )
            """,
        ),
        wrong="""
            # Wrong: EKS can create aws-auth for this node group before Pulumi does.
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn="arn:aws:iam::111122223333:role/eks-node",
                subnet_ids=subnet_ids,
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
            )
        """,
        right="""
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn="arn:aws:iam::111122223333:role/eks-node",
                subnet_ids=subnet_ids,
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
                opts=pulumi.ResourceOptions(depends_on=[aws_auth]),
            )
        """,
    ),
)
