"""The programs on a rule's manual page, and the declarations that several of them start with."""

import re
import textwrap
from typing import NamedTuple

_IMPORTS = {
    "firstup": "import firstup",
    "pulumi": "import pulumi",
    "aws": "import pulumi_aws as aws",
    "command": "import pulumi_command as command",
    "k8s": "import pulumi_kubernetes as k8s",
    "scaleway": "import pulumiverse_scaleway as scaleway",
}


class Example(NamedTuple):
    """A Pulumi program with two endings. Its imports follow from the names that it uses."""

    setup: tuple[str, ...]
    wrong: str
    """The ending that breaks the rule. It starts with a `# Wrong:` comment, by which the reader finds it."""
    right: str

    @property
    def wrong_program(self) -> str:
        return self._program(self.wrong)

    @property
    def right_program(self) -> str:
        return self._program(self.right)

    @property
    def fix(self) -> str:
        return _dedented(self.right)

    def _program(self, ending: str) -> str:
        # Both endings count, so that the fix needs no further import.
        code = "\n".join([*self.setup, self.wrong, self.right])
        imports = [line for name, line in _IMPORTS.items() if re.search(rf"[\s(=]{name}\.\w", code)]
        return "\n\n".join(["\n".join(imports), *map(_dedented, [*self.setup, ending])])


def _dedented(code: str) -> str:
    return textwrap.dedent(code).strip()


def eks_cluster(*arguments: str) -> str:
    """Declares `subnet_ids` and `cluster`, which gets these further arguments."""
    more = textwrap.indent("".join(f"\n{argument}," for argument in arguments), " " * 12)
    return f"""
        subnet_ids = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]
        cluster = aws.eks.Cluster(
            "shop",
            role_arn="arn:aws:iam::111122223333:role/eks-cluster",
            vpc_config={{"subnet_ids": subnet_ids}},{more}
        )
    """


NODE_GROUP = """
    workers = aws.eks.NodeGroup(
        "workers",
        cluster_name=cluster.name,
        node_role_arn="arn:aws:iam::111122223333:role/eks-node",
        subnet_ids=subnet_ids,
        scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
    )
"""

EKS_KUBECONFIG = """
    get_token = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "aws",
        "args": ["eks", "get-token", "--cluster-name", cluster.name],
    }
    ca = cluster.certificate_authority.data
    server = {"server": cluster.endpoint, "certificate-authority-data": ca}
    config = {
        "clusters": [{"name": "shop", "cluster": server}],
        "users": [{"name": "shop", "user": {"exec": get_token}}],
        "contexts": [{"name": "shop", "context": {"cluster": "shop", "user": "shop"}}],
        "current-context": "shop",
    }
    kubeconfig = pulumi.Output.json_dumps(config)
"""

KAPSULE_CLUSTER = """
    network = scaleway.network.PrivateNetwork("shop")
    cluster = scaleway.kubernetes.Cluster(
        "shop",
        version="1.34.1",
        cni="cilium",
        private_network_id=network.id,
        delete_additional_resources=False,
    )
"""

KAPSULE_POOL = """
    workers = scaleway.kubernetes.Pool("workers", cluster_id=cluster.id, node_type="PRO2-S", size=3)
    kubeconfig = cluster.kubeconfigs[0].config_file
"""
