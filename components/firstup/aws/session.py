"""boto3 clients that act as a stored identity, and the verdict on a call that failed."""

from __future__ import annotations

import functools
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import botocore.exceptions

from firstup._support.importing import importing
from firstup._support.status import BACK_OFF_SECONDS, Failed, Status, Waiting, throttled_status
from firstup._support.text import sentence
from firstup.aws.proxies import proxies_for
from firstup.gates.loop import Poll

if TYPE_CHECKING:  # Else on first use: programs declare gates, and only the gates' process calls AWS.
    import boto3
    from botocore.config import Config

ERRORS = (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError, OSError)
# Credentials are read anew this often, so a wait outlives any session and sees a renewed login.
_SESSION_SECONDS = 60
_ROLE_SECONDS = 900
_ROLE_FIELDS = {"externalId": "ExternalId", "policy": "Policy", "sourceIdentity": "SourceIdentity"}
_ENDPOINT_KEYS = {"elbv2": ("elbv2", "elasticloadbalancingv2"), "elb": ("elb", "elasticloadbalancing")}
_THROTTLED = ("Throttl", "TooManyRequests", "RequestLimitExceeded", "PriorRequestNotComplete")
_DENIED = ("AccessDenied", "UnauthorizedOperation")
_SIGNED_OUT = ("Expired", "Credential", "InvalidClientTokenId", "UnrecognizedClient", "AuthFailure", "SSO", "Token")
_MISSIGNED = ("SignatureDoesNotMatch", "InvalidSignature", "IncompleteSignature", "RequestTimeTooSkewed")
_BAD_CLOCK = ("signature expired", "not yet current", "request time")
_INVALID = ("ProfileNotFound", "NoRegionError", "InvalidParameter", "ParamValidation", "ValidationError")
_REFUSED = ("NotFound", "InvalidRequest", "InUse", "LimitExceeded")


class Aws:
    def __init__(self, identity: Mapping[str, Any]) -> None:
        self._identity = identity
        self._clients: dict[str, Any] = {}
        self._session: boto3.Session | None = None
        self._renew_at = 0.0

    def client(self, service: str) -> Any:
        return self._kept(service, lambda session: self._client_of(session, service))

    def token_signer(self) -> Any:
        """STS under its public name, the only one that EKS takes in a token. Signing sends no request."""
        fips = self._identity.get("useFipsEndpoint")
        config = _config(ignore_configured_endpoint_urls=True, use_dualstack_endpoint=False, use_fips_endpoint=fips)
        return self._kept("signer", lambda session: self._new_client(session, "sts", None, config))

    def forget(self) -> None:
        self._session = None

    def _kept(self, name: str, make: Callable[[boto3.Session], Any]) -> Any:
        if self._session is None or time.monotonic() >= self._renew_at:
            self._session, self._clients = self._sign_in(), {}
            self._renew_at = time.monotonic() + _SESSION_SECONDS
        if name not in self._clients:
            self._clients[name] = make(self._session)
        return self._clients[name]

    def _client_of(self, session: boto3.Session, service: str) -> Any:
        identity = self._identity
        endpoints = {key: url for group in identity.get("endpoints", []) for key, url in group.items()}
        url = next(filter(None, map(endpoints.get, _ENDPOINT_KEYS.get(service, (service,)))), None)
        # botocore refuses these variants beside an address of the user's, which the provider then takes as it is.
        config = _config(
            use_fips_endpoint=False if url else identity.get("useFipsEndpoint"),
            use_dualstack_endpoint=False if url else identity.get("useDualstackEndpoint"),
        )
        client = self._new_client(session, service, url, config)
        # Only a client knows its address, on which the proxy depends.
        if (proxies := proxies_for(identity, client.meta.endpoint_url)) is None:
            return client
        return self._new_client(session, service, url, config.merge(_config(proxies=proxies)))

    def _new_client(self, session: boto3.Session, service: str, url: str | None, config: Config) -> Any:
        return session.client(  # type: ignore[call-overload]
            service,
            region_name=self._identity.get("stsRegion") if service == "sts" else None,
            endpoint_url=url,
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
        with importing():
            import boto3
            import botocore.session

        core = botocore.session.Session()
        core.register_component("data_loader", _service_models())
        for setting, variable in (("sharedConfigFiles", "config_file"), ("sharedCredentialsFiles", "credentials_file")):
            if paths := self._identity.get(setting):
                core.set_config_variable(variable, paths[-1])
        region = self._identity.get("region") or os.environ.get("AWS_REGION")
        # On the session, so that they also reach the clients with which a profile gets its credentials.
        if bundle := self._identity.get("customCaBundle"):
            core.set_config_variable("ca_bundle", bundle)
        if (proxies := proxies_for(self._identity, f"https://sts.{region}.amazonaws.com")) is not None:
            core.set_default_client_config(_config(proxies=proxies))
        return boto3.Session(key, secret, token, region, core, self._identity.get("profile"))


def _config(**settings: Any) -> Config:
    with importing():
        from botocore.config import Config

    # The gate's loop owns retrying.
    return Config(connect_timeout=5, read_timeout=15, retries={"total_max_attempts": 1}, **settings)


@functools.cache
def _service_models() -> Any:
    """Shared, since parsing EC2's model takes longer than calling it."""
    with importing():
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
    if among(_MISSIGNED):
        # AWS's own message goes on to quote the signed request, session token included.
        if any(mark in message.lower() for mark in _BAD_CLOCK):
            return Waiting("AWS does not accept the request's time", f"It answers {code}.", "Set this machine's clock.")
        advice = "Check that the secret key belongs to the access key, and that no proxy rewrites requests."
        return Waiting("AWS does not accept the request's signature", f"It answers {code}.", advice, BACK_OFF_SECONDS)
    if among(_SIGNED_OUT):
        return Waiting("AWS does not accept the credentials", cause, "Sign in to AWS again.", BACK_OFF_SECONDS)
    if code == "ProxyConnectionError":
        return Waiting("the proxy gives no way to AWS", cause, "Check `aws:httpsProxy`, or HTTPS_PROXY.")
    if code == "SSLError":
        advice = "If a proxy intercepts TLS, name its authority in `aws:customCaBundle`."
        return Waiting("there is no trusted connection to the AWS API", cause, advice)
    if among(_REFUSED):
        return Waiting("AWS refuses the request", cause, "If it goes on, run `pulumi refresh`.")
    return Waiting("the AWS API gives no answer", cause, "Check this machine's network.")
