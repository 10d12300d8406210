"""EC2 machines outside a managed node group: what they boot with, and which cluster they join."""

import base64
import re
from collections.abc import Callable

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.values import items, mapping, strings, text
from firstup_policies.stack import types
from firstup_policies.stack.references import References

MACHINES = (types.AUTOSCALING_GROUP, types.CLOUDFORMATION_STACK, types.INSTANCE)
_LAUNCH_TYPES = (types.LAUNCH_TEMPLATE, types.LAUNCH_CONFIGURATION)
_LAUNCH_INPUTS = ("launchTemplate", "launchConfiguration", "mixedInstancesPolicy", "templateBody")
_SCRIPT_INPUTS = ("userData", "userDataBase64")
_JOINS_CLUSTER = re.compile(
    r"""bootstrap\.sh\s+["']?(\w[\w-]*)|cluster:\s+name:\s*["']?([\w-]+)|cluster-name\s*=\s*"([\w-]+)"""
)


class Machines:
    def __init__(
        self, graph: Graph, references: References, policies_of: Callable[[Resource, str], list[Resource]]
    ) -> None:
        self._graph, self._references, self._policies_of = graph, references, policies_of

    def launch_settings(self, machines: Resource) -> list[Resource]:
        """The launch templates and configurations of a group of machines."""
        return [t for name in _LAUNCH_INPUTS for t in self._references.targets(machines, name, *_LAUNCH_TYPES)]

    def user_data(self, machines: Resource) -> str:
        """All that can be read of the scripts that these machines boot with."""
        settings = [machines, *self.launch_settings(machines)]
        return "\n".join(_decoded(r.text(name)) for r in settings for name in _SCRIPT_INPUTS)

    def profiles(self, machines: Resource) -> list[Resource]:
        inputs = [(r, "iamInstanceProfile") for r in (machines, *self.launch_settings(machines))]
        inputs += [(machines, "templateBody"), (machines, "parameters")]
        return [profile for r, name in inputs for profile in self._references.targets(r, name, types.INSTANCE_PROFILE)]

    def joined_by(self, machines: Resource) -> list[Resource]:
        """The clusters that their boot script, their ownership tag or their template's parameters name."""
        settings, script = self.launch_settings(machines), self.user_data(machines)
        if machines.type == types.CLOUDFORMATION_STACK and not settings:
            # AWS's own template for nodes takes these two.
            has_nodes = mapping(machines.inputs, "parameters").keys() >= {"ClusterName", "NodeGroupName"}
            return self._references.targets(machines, "parameters.ClusterName", types.EKS_CLUSTER) if has_nodes else []
        names = ["".join(match) for match in _JOINS_CLUSTER.findall(script)] + _tagged_for(machines)
        named = [r for name in names for r in self._references.named(name, machines, types.EKS_CLUSTER)]
        # A bastion's script names the cluster too, but only to sign in to it.
        is_bastion = machines.type == types.INSTANCE and not self._has_node_role(machines)
        if named or is_bastion or "update-kubeconfig" in script:
            return named
        sources = [s for r in (machines, *settings) for s in self._graph.sources(r, *_SCRIPT_INPUTS)]
        return [s for s in sources + self._graph.sources(machines, "tags") if s.type == types.EKS_CLUSTER]

    def _has_node_role(self, machines: Resource) -> bool:
        arns = []
        for profile in self.profiles(machines):
            arns += [policy.text("policyArn") for policy in self._policies_of(profile, "role")]
            roles = self._references.targets(profile, "role", types.ROLE)
            arns += [arn for role in roles for arn in strings(role.get("managedPolicyArns"))]
        return any(":policy/AmazonEKSWorkerNode" in arn for arn in arns)


def _tagged_for(machines: Resource) -> list[str]:
    """An instance's tags do not count, since a bastion often shares the cluster's."""
    names = []
    for tag in items(machines.inputs, "tags"):
        prefix, _, name = text(tag, "key").rpartition("/")
        if prefix == "kubernetes.io/cluster":
            names.append(name)
        elif name in ("eks:cluster-name", "aws:eks:cluster-name"):
            names.append(text(tag, "value"))
    return names


def _decoded(script: str) -> str:
    try:
        return base64.b64decode(script, validate=True).decode()
    except ValueError:
        return script
