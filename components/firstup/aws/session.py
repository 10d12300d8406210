"""boto3 clients that act as a stored identity, and the verdict on a call that failed."""

from __future__ import annotations

import functools
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import botocore.exceptions

from firstup._support.status import BACK_OFF_SECONDS, Failed, Status, Waiting, throttled_status
from firstup._support.text import sentence
from firstup.gates.loop import Poll

if TYPE_CHECKING:  # Else on first use: programs declare gates, and only the gates' process calls AWS.
    import boto3

ERRORS = (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError, OSError)
# Credentials are read anew this often, so a wait outlives any session and sees a renewed login.
_SESSION_SECONDS = 60
_ROLE_SECONDS = 900
_ROLE_FIELDS = {"externalId": "ExternalId", "policy": "Policy", "sourceIdentity": "SourceIdentity"}
_ENDPOINT_KEYS = {"elbv2": ("elbv2", "elasticloadbalancingv2"), "elb": ("elb", "elasticloadbalancing")}
_THROTTLED = ("Throttl", "TooManyRequests", "RequestLimitExceeded", "PriorRequestNotComplete")
_DENIED = ("AccessDenied", "UnauthorizedOperation")
_SIGNED_OUT = ("Expired", "Credential", "InvalidClientTokenId", "UnrecognizedClient", "AuthFailure", "SSO", "Token")
_INVALID = ("ProfileNotFound", "NoRegionError", "InvalidParameter", "ParamValidation", "ValidationError")
_REFUSED = ("NotFound", "InvalidRequest", "InUse", "LimitExceeded")


class Aws:
    def __init__(self, identity: Mapping[str, Any]) -> None:
        self._identity = identity
        self._clients: dict[str, Any] = {}
        self._session: boto3.Session | None = None
        self._renew_at = 0.0

    def client(self, service: str) -> Any:
        if self._session is None or time.monotonic() >= self._renew_at:
            self._session, self._clients = self._sign_in(), {}
            self._renew_at = time.monotonic() + _SESSION_SECONDS
        if service not in self._clients:
            self._clients[service] = self._client_of(self._session, service)
        return self._clients[service]

    def forget(self) -> None:
        self._session = None

    def _client_of(self, session: boto3.Session, service: str) -> Any:
        from botocore.config import Config

        identity = self._identity
        endpoints = {key: url for group in identity.get("endpoints", []) for key, url in group.items()}
        config = Config(
            connect_timeout=5,
            read_timeout=15,
            retries={"total_max_attempts": 1},  # the gate's loop owns retrying
            use_fips_endpoint=identity.get("useFipsEndpoint"),
        )
        return session.client(  # type: ignore[call-overload]
            service,
            region_name=identity.get("stsRegion") if service == "sts" else None,
            endpoint_url=next(filter(None, map(endpoints.get, _ENDPOINT_KEYS.get(service, (service,)))), None),
            verify=identity.get("customCaBundle"),
            config=config,
        )

    def _sign_in(self) -> boto3.Session:
        identity = self._identity
        session = self._session_with(identity.get("accessKey"), identity.get("secretKey"), identity.get("token"))
        if web := identity.get("assumeRoleWithWebIdentity"):
            token_file = web.get("webIdentityTokenFile") or os.environ.get("AWS_WEB_IDENTITY_TOKEN_FILE", "")
            token = web.get("webIdentityToken") or Path(token_file).read_text().strip()
            sts = self._client_of(session, "sts")
            session = self._assumed(sts.assume_role_with_web_identity(WebIdentityToken=token, **_role_request(web)))
        for role in identity.get("assumeRoles", []):
            session = self._assumed(self._client_of(session, "sts").assume_role(**_role_request(role)))
        return session

    def _assumed(self, reply: Mapping[str, Any]) -> boto3.Session:
        keys = reply["Credentials"]
        return self._session_with(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])

    def _session_with(self, key: str | None, secret: str | None, token: str | None) -> boto3.Session:
        import boto3
        import botocore.session

        core = botocore.session.Session()
        core.register_component("data_loader", _service_models())
        for setting, variable in (("sharedConfigFiles", "config_file"), ("sharedCredentialsFiles", "credentials_file")):
            if paths := self._identity.get(setting):
                core.set_config_variable(variable, paths[-1])
        region = self._identity.get("region") or os.environ.get("AWS_REGION")
        return boto3.Session(key, secret, token, region, core, self._identity.get("profile"))


@functools.cache
def _service_models() -> Any:
    """Shared, since parsing EC2's model takes longer than calling it."""
    import botocore.session

    return botocore.session.Session().get_component("data_loader")


def _role_request(role: Mapping[str, Any]) -> dict[str, Any]:
    request = {"RoleArn": role["roleArn"], "RoleSessionName": role.get("sessionName", "firstup")}
    request |= {theirs: role[ours] for ours, theirs in _ROLE_FIELDS.items() if ours in role}
    lists = {
        "PolicyArns": [{"arn": arn} for arn in role.get("policyArns", [])],
        "Tags": [{"Key": key, "Value": value} for key, value in role.get("tags", {}).items()],
        "TransitiveTagKeys": role.get("transitiveTagKeys"),
    }
    return {**request, "DurationSeconds": _ROLE_SECONDS, **{name: items for name, items in lists.items() if items}}


def error_code(error: BaseException) -> str:
    """AWS's code for a refusal; for any other error, its class's name."""
    if isinstance(error, botocore.exceptions.ClientError):
        return str(error.response.get("Error", {}).get("Code", ""))
    return type(error).__name__


def calling(aws: Aws, observe: Callable[[], Status]) -> Poll:
    """A check that runs `observe`, and judges a failed call."""

    def check() -> Status:
        try:
            return observe()
        except ERRORS as error:
            if "Expired" in error_code(error):
                aws.forget()
            return aws_error_status(error_code(error), str(error))

    return check


def aws_error_status(code: str, message: str) -> Status:
    def among(marks: Sequence[str]) -> bool:
        return any(mark in code for mark in marks)

    cause = sentence(message)
    if among(_THROTTLED):
        return throttled_status("AWS", cause)
    if among(_DENIED):
        return Failed("AWS denies the request", cause, "Give the deploying identity that permission.")
    if among(_INVALID):
        return Failed("the request to AWS is not valid", cause, "Correct the setting that it names.")
    if among(_SIGNED_OUT):
        return Waiting("AWS does not accept the credentials", cause, "Sign in to AWS again.", BACK_OFF_SECONDS)
    if among(_REFUSED):
        return Waiting("AWS refuses the request", cause, "If it goes on, run `pulumi refresh`.")
    return Waiting("the AWS API gives no answer", cause, "Check this machine's network.")
