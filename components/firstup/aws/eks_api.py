"""What shared gates ask AWS about an EKS cluster."""

import base64
from datetime import UTC, datetime
from typing import Any

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup.aws.cluster_load_balancers import check_gone
from firstup.aws.live_values import of_control_plane, of_network
from firstup.aws.session import ERRORS, Aws, aws_error_status, calling, error_code
from firstup.gates.base import GateRun
from firstup.gates.cloud import Cloud
from firstup.gates.loop import Poll
from firstup.kube.faults import ApiFault
from firstup.kube.login import Credentials, Login

_TOKEN_PREFIX = "k8s-aws-v1."
_CLUSTER_HEADER = "x-k8s-aws-id"


class Eks(Cloud):
    def login(self) -> Login:
        """It needs no `aws` command."""
        eks = self.settings
        aws = Aws(eks["user"])

        def sign_in() -> Credentials:
            try:
                # Signing is local and cheap, so each request gets a token of its own.
                return Credentials(token=token(aws.token_signer(), eks["cluster"]), expires=datetime.now(UTC))
            except ERRORS as error:
                verdict = aws_error_status(error_code(error), str(error))
                is_misconfigured = isinstance(verdict, Failed) and "Denied" not in error_code(error)
                raise ApiFault("kubeconfig" if is_misconfigured else "credentials", str(error), retry_after=2) from None

        return Login(eks["server"], base64.b64decode(eks["authority"]).decode(), sign_in)

    def is_gone(self) -> bool:
        """EKS must say so in the cluster's own account. A namesake with another endpoint is not this cluster."""
        eks = self.settings
        aws = Aws(eks["owner"])
        try:
            if aws.client("sts").get_caller_identity()["Account"] != eks["account"]:
                return False
            endpoint = aws.client("eks").describe_cluster(name=eks["cluster"])["cluster"].get("endpoint")
        except ERRORS as error:
            return error_code(error) == "ResourceNotFoundException"
        return bool(endpoint != eks["server"])

    def load_balancers_gone(self) -> Poll:
        return check_gone(self.settings)

    def release_addon(self, name: str) -> Poll:
        """Deletes the add-on with `preserve`, so that the provider's own delete finds nothing."""
        aws, which = Aws(self.settings["owner"]), {"clusterName": self.settings["cluster"], "addonName": name}

        def observe() -> Status:
            if (addon := describe_addon(aws, which)) is None:
                return Ready("EKS has let go of the add-on")
            if addon["status"] not in ("DELETING", "CREATING", "UPDATING"):
                aws.client("eks").delete_addon(**which, preserve=True)
            return Waiting(f"EKS is letting go of the add-on {name}")

        return calling(aws, observe)

    def addon_has_values(self, name: str) -> bool:
        aws, which = Aws(self.settings["owner"]), {"clusterName": self.settings["cluster"], "addonName": name}
        try:
            addon = describe_addon(aws, which)
        except ERRORS:
            return False
        return bool(addon) and addon.get("configurationValues", "").strip() not in ("", "{}")

    def live_values(self, guard: GateRun) -> dict[str, Any]:
        return (of_network if self.settings["lookup"] == "eks-network" else of_control_plane)(guard)


def describe_addon(aws: Aws, which: dict[str, str]) -> Any:
    try:
        return aws.client("eks").describe_addon(**which)["addon"]
    except ERRORS as error:
        if error_code(error) != "ResourceNotFoundException":
            raise
        return None


def token(sts: Any, cluster: str) -> str:
    """A presigned GetCallerIdentity request that is bound to one cluster by a signed header."""

    def bind(request: Any, **_: Any) -> None:
        request.headers[_CLUSTER_HEADER] = cluster

    sts.meta.events.register("before-sign.sts.GetCallerIdentity", bind, unique_id=_CLUSTER_HEADER)
    url = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
    return _TOKEN_PREFIX + base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")
