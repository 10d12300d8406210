from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_HARM = (
    "Its kubeconfig holds an EKS token, which expires after 15 minutes. "
    "A long update fails midway, and so does a later refresh or destroy, which takes the token from the state."
)
_FIX = "Replace the token with an `exec` entry that runs `aws eks get-token`."


def find(stack: Stack) -> Verdicts:
    for provider in stack.graph.of_type(types.KUBERNETES_PROVIDER):
        if "k8s-aws-v1." in provider.text("kubeconfig"):
            yield Race(provider, [], _HARM, fix=_FIX)


RULE = Rule(
    "expiring-token",
    "advisory",
    find,
    summary="The kubeconfig of a Kubernetes provider contains an EKS token, which expires after 15 minutes.",
    why="""
        A token from `aws.eks.get_cluster_auth` or `aws eks get-token` is valid for 15 minutes. Pulumi stores a
        provider's kubeconfig in the stack's state, and `pulumi refresh` and `pulumi destroy` authenticate with the
        stored kubeconfig. A kubeconfig with an `exec` entry fetches a new token whenever the provider needs one.
    """,
    silent=(
        "The kubeconfig authenticates with a client certificate, or with a long-lived token such as Kapsule's.",
        "The kubeconfig is unknown, as in a first preview, or encrypted, as in most stack exports.",
    ),
    example=Example(
        setup=(
            eks_cluster(),
            """
            ca = cluster.certificate_authority.data
            server = {"server": cluster.endpoint, "certificate-authority-data": ca}
            config = {
                "clusters": [{"name": "shop", "cluster": server}],
                "contexts": [{"name": "shop", "context": {"cluster": "shop", "user": "shop"}}],
                "current-context": "shop",
            }
            """,
        ),
        wrong="""
            # Wrong: the token is stored in the state, and expires after 15 minutes.
            token = aws.eks.get_cluster_auth_output(name=cluster.name).token
            config["users"] = [{"name": "shop", "user": {"token": token}}]
            provider = k8s.Provider("shop", kubeconfig=pulumi.Output.json_dumps(config))
        """,
        right="""
            get_token = {
                "apiVersion": "client.authentication.k8s.io/v1beta1",
                "command": "aws",
                "args": ["eks", "get-token", "--cluster-name", cluster.name],
            }
            config["users"] = [{"name": "shop", "user": {"exec": get_token}}]
            provider = k8s.Provider("shop", kubeconfig=pulumi.Output.json_dumps(config))
        """,
    ),
)
