"""EKS bearer tokens: a presigned call to STS, bound to one cluster's name."""

import base64
import datetime
import hmac
import re
import time
from collections.abc import Callable
from urllib.parse import parse_qsl, urlsplit

import botocore.credentials
from botocore.auth import SigV4Auth, SigV4QueryAuth
from botocore.awsrequest import AWSRequest

from firstup_sandbox.accounts import Credentials
from firstup_sandbox.layout import AWS_URL
from firstup_sandbox.token_lifetime import LIFE_SECONDS

_PREFIX, _HEADER, _MAX_TOKEN_LENGTH = "k8s-aws-v1.", "x-k8s-aws-id", 4096
_STS = re.compile(rf"https://sts(\.[a-z0-9-]+)?\.amazonaws\.com(\.cn)?|{re.escape(AWS_URL)}")


class BadTokenError(Exception):
    """The message says why, and never holds the token."""


def make_token(credentials: Credentials, region: str, cluster: str) -> str:
    url = f"https://sts.{region}.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"
    request = AWSRequest("GET", url, {_HEADER: cluster})
    SigV4QueryAuth(_for_botocore(credentials), "sts", region, expires=60).add_auth(request)
    return _PREFIX + base64.urlsafe_b64encode(str(request.url).encode()).decode().rstrip("=")


def verify_token(
    token: str, cluster: str, find_key: Callable[[str], Credentials | None], age_of: Callable[[float], float]
) -> Credentials:
    """Return who signed the token. `age_of` gives the seconds since a timestamp."""
    try:
        if not token.startswith(_PREFIX) or len(token) > _MAX_TOKEN_LENGTH:
            raise ValueError
        url = base64.urlsafe_b64decode(token.removeprefix(_PREFIX) + "==").decode()
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query))
        access_key, _, region, *_ = query["X-Amz-Credential"].split("/")
        signed_at = datetime.datetime.strptime(query["X-Amz-Date"], "%Y%m%dT%H%M%S%z").timestamp()
        signature, headers = query["X-Amz-Signature"], query["X-Amz-SignedHeaders"].split(";")
    except (ValueError, KeyError):
        raise BadTokenError("it is not an EKS token") from None
    if not _STS.fullmatch(f"{parts.scheme}://{parts.netloc}") or query.get("Action") != "GetCallerIdentity":
        raise BadTokenError("it is not a call to sts:GetCallerIdentity")
    if _HEADER not in headers:
        raise BadTokenError(f"it does not sign the header {_HEADER}")
    signer = find_key(access_key)
    if signer is None or signer.token != query.get("X-Amz-Security-Token"):
        raise BadTokenError("its credentials are unknown")
    request = AWSRequest("GET", re.sub(r"&X-Amz-Signature=\w*", "", url), {_HEADER: cluster})
    request.context["timestamp"] = query["X-Amz-Date"]
    auth = SigV4Auth(_for_botocore(signer), "sts", region)
    expected = auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    if not hmac.compare_digest(expected.encode(), signature.encode()):
        raise BadTokenError("its signature is wrong, or is for another cluster")
    if age_of(signed_at) > LIFE_SECONDS or (signer.expires is not None and signer.expires < time.time()):
        raise BadTokenError("it has expired")
    return signer


def _for_botocore(credentials: Credentials) -> botocore.credentials.Credentials:
    return botocore.credentials.Credentials(credentials.access_key, credentials.secret_key, credentials.token)
