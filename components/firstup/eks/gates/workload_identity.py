"""Prepares the user's service account, and waits until a pod that runs as it would get its AWS role."""

import functools

from firstup._support.status import Ready, Status, Waiting
from firstup.aws.session import ERRORS, Aws, error_code
from firstup.eks.gates.pod_identity import IRSA_ANNOTATION, PodIdentityCheck, pod_identity_status, variables
from firstup.gates.base import Cleanup, Step
from firstup.gates.connection import GONE_IS_DONE
from firstup.kube.client import KubeClient
from firstup.kube.objects import Object

_AGENT = "eks-pod-identity-agent"


class WorkloadIdentityStep(PodIdentityCheck, Step, Cleanup):
    """Its delete takes the annotation away. The account stays, since pods may still run as it."""

    replaced_by = "account"
    resumed_by = "up"

    account: str
    creates_account: bool
    irsa_role: str | None = None
    oidc_provider: str | None = None
    """One that this stack does not make."""

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws(self.gate.access["eks"]["owner"])

    def run(self) -> Status:
        if self.oidc_provider and self._lacks_oidc_provider():
            return Waiting(
                f"IAM has no OIDC provider {self.oidc_provider.partition('/')[2]}",
                "Without it, AWS refuses the tokens of IRSA.",
                "Set `oidc_provider: true` where the cluster is described, or use `mode: pod-identity`.",
            )
        return super().run()

    def observe(self, client: KubeClient) -> Status:
        if not (self.irsa_role or _has_agent(client)):
            return Waiting(
                f"the cluster has no {_AGENT}",
                "Pods get the credentials of EKS Pod Identity from it.",
                f"Add the add-on `{_AGENT}` to the cluster, or use `mode: irsa`.",
            )
        self.ensure_account(client, is_lent=not self.creates_account)
        self._remove_annotation(client, (self.gate.previous or {}).get("irsaRole"), unless=self.irsa_role)
        if self.irsa_role:
            client.patch(self.account_path, {"metadata": {"annotations": {IRSA_ANNOTATION: self.irsa_role}}})
            status = irsa_status(self.account, self.irsa_role, self.admit_pod(client))
        else:
            status = pod_identity_status(self.account, self.admit_pod(client))
        if isinstance(status, Ready):
            self.take_back(client)
        return status

    def clean_up(self) -> Status:
        done = Ready("the service account no longer names the role")

        def observe(client: KubeClient) -> Status:
            self._remove_annotation(client, self.irsa_role)
            return done

        return self.connection.ask(observe, GONE_IS_DONE) if self.irsa_role else done

    def _remove_annotation(self, client: KubeClient, role: str | None, unless: str | None = None) -> None:
        if role not in (None, unless):
            metadata = (client.find(self.account_path) or {}).get("metadata", {})
            if metadata.get("annotations", {}).get(IRSA_ANNOTATION) == role:
                client.patch(self.account_path, {"metadata": {"annotations": {IRSA_ANNOTATION: None}}})

    def _lacks_oidc_provider(self) -> bool:
        try:
            self._aws.client("iam").get_open_id_connect_provider(OpenIDConnectProviderArn=self.oidc_provider)
        except ERRORS as error:
            return error_code(error) == "NoSuchEntity"  # The deployer need not have the right to ask.
        return False


def _has_agent(client: KubeClient) -> bool:
    """Auto Mode's nodes have it built in."""
    names = (one["metadata"]["name"] for one in client.items("/apis/apps/v1/daemonsets"))
    return any(_AGENT in name for name in names) or bool(client.collection("eks.amazonaws.com/v1", "NodeClass"))


def irsa_status(account: str, role: str, admitted_pod: Object) -> Status:
    if variables(admitted_pod).get("AWS_ROLE_ARN") == role:
        return Ready(f"pods of {account} get their AWS role")
    return Waiting(
        f"a pod of {account} would not get the role {role.rpartition('/')[2]}",
        "EKS takes a moment to see the account's annotation, and a pod identity association takes precedence over it.",
        "Check that the account has no such association.",
    )
