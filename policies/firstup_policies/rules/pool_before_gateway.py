from collections.abc import Hashable

from firstup_policies.graph import Resource
from firstup_policies.graph.values import is_true
from firstup_policies.rules.example import KAPSULE_CLUSTER, Example
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_HARM = "Its nodes have no public address, so they may start with no route to the control plane and fail to join."


def find(stack: Stack) -> Verdicts:
    def network_of(resource: Resource) -> set[Hashable]:
        return stack.references.identities(resource, "privateNetworkId", types.PRIVATE_NETWORK)

    gateways = stack.references.group(
        stack.graph.of_type(types.GATEWAY_NETWORK), "privateNetworkId", types.PRIVATE_NETWORK
    )
    for pool in stack.graph.of_type(types.KAPSULE_POOL):
        if is_true(pool.get("publicIpDisabled")):
            clusters = stack.references.targets(pool, "clusterId", types.KAPSULE_CLUSTER)
            attachments = gateways.find(network_of(pool) or {key for c in clusters for key in network_of(c)})
            if attachments and not pool.after_any(attachments):
                yield Race(pool, attachments, _HARM, any_of=True)


RULE = Rule(
    "pool-before-gateway",
    "mandatory",
    find,
    summary="A Kapsule node pool without public IP addresses does not depend on the gateway of its private network.",
    why="""
        Nodes without public IP addresses reach the control plane and image registries only through a Scaleway Public
        Gateway. A pool refers neither to the gateway nor to the `GatewayNetwork` that attaches the gateway to the
        private network. Without an explicit dependency, Pulumi can create the nodes before the gateway, and delete the
        gateway before the nodes.
    """,
    silent=(
        "The pool's nodes have public IP addresses.",
        "The stack attaches no gateway to the pool's private network.",
    ),
    example=Example(
        setup=(
            KAPSULE_CLUSTER,
            """
            gateway = scaleway.network.PublicGateway("egress", type="VPC-GW-S")
            attachment = scaleway.network.GatewayNetwork(
                "egress",
                gateway_id=gateway.id,
                private_network_id=network.id,
                enable_masquerade=True,
                ipam_configs=[{"push_default_route": True}],
            )
            """,
        ),
        wrong="""
            # Wrong: the nodes can start before they have a route out of the private network.
            scaleway.kubernetes.Pool(
                "workers",
                cluster_id=cluster.id,
                node_type="PRO2-S",
                size=3,
                public_ip_disabled=True,
            )
        """,
        right="""
            scaleway.kubernetes.Pool(
                "workers",
                cluster_id=cluster.id,
                node_type="PRO2-S",
                size=3,
                public_ip_disabled=True,
                opts=pulumi.ResourceOptions(depends_on=[attachment]),
            )
        """,
    ),
)
