"""The AWS endpoint: finds out who calls which service, and hands the request on."""

import re
import time
from collections.abc import Callable
from xml.sax.saxutils import escape

from werkzeug import Request, Response

from firstup_sandbox.aws.calls import AwsError, Scope
from firstup_sandbox.aws.eks.model import REVIEW_PATH
from firstup_sandbox.aws.eks.service import EksService
from firstup_sandbox.aws.emulated import Emulated
from firstup_sandbox.aws.load_balancers import LoadBalancers
from firstup_sandbox.aws.route53 import Route53
from firstup_sandbox.aws.sts import Sts
from firstup_sandbox.core import faults
from firstup_sandbox.core.web import json_response
from firstup_sandbox.core.world import World

_CREDENTIAL = re.compile(r"(?:Credential=|^)([^/\s]+)/\d{8}/([^/]+)/([^/]+)/aws4_request")
_THROTTLING = {
    "ec2": (503, "RequestLimitExceeded"),
    "eks": (429, "TooManyRequestsException"),
    "events": (400, "ThrottlingException"),
    "kms": (400, "ThrottlingException"),
    "logs": (400, "ThrottlingException"),
    "s3": (503, "SlowDown"),
}


class AwsApi:
    def __init__(self, world: World) -> None:
        self._world = world
        self._eks = EksService(world)
        self._emulated = Emulated(world, self._eks.user_of)
        self._services: dict[str, Callable[[Scope, Request], Response]] = {
            "eks": self._eks.answer,
            "elasticloadbalancing": LoadBalancers(world, self._emulated).answer,
            "route53": Route53(world, self._emulated).answer,
            "sts": Sts(world).answer,
        }
        self._noted: set[tuple[str, str]] = set()

    def answer(self, request: Request) -> Response:
        if request.path.startswith(REVIEW_PATH):
            return self._eks.review(request)
        signed = _CREDENTIAL.search(request.headers.get("Authorization") or request.args.get("X-Amz-Credential", ""))
        access_key, region, service = signed.groups() if signed else ("", "", "")
        try:
            scope = self._scope(access_key, region)
            if fault := faults.inject(self._world, service, request):
                raise _error_of(fault, service)
            if own := self._services.get(service):
                return own(scope, request)
            return self._emulated.answer(service, scope, request)
        except AwsError as error:
            if error.hazard and (error.subject, error.hazard) not in self._noted:  # Providers retry refusals.
                self._noted.add((error.subject, error.hazard))
                self._world.journal.record(error.subject, "refused", hazard=error.hazard, reason=str(error))
            return _refusal(service, error)

    def _scope(self, access_key: str, region: str) -> Scope:
        caller = self._world.keyring.find(access_key)
        if caller is None:
            raise AwsError(403, "InvalidClientTokenId", "The security token included in the request is invalid.")
        if caller.expires is not None and caller.expires < time.time():
            raise AwsError(403, "ExpiredToken", "The security token included in the request is expired.")
        return Scope(caller, region)


def _error_of(fault: faults.Fault, service: str) -> AwsError:
    if fault != "throttled":
        return AwsError(503, "ServiceUnavailable", "The service is unavailable. Try again.")
    return AwsError(*_THROTTLING.get(service, (400, "Throttling")), "Rate exceeded")


def _refusal(service: str, error: AwsError) -> Response:
    if service in ("eks", "events", "kms", "logs", "sqs"):
        fields = {"__type": error.code, "message": str(error)}
        return json_response(fields, error.status, {"x-amzn-ErrorType": error.code})
    detail = f"<Error><Code>{error.code}</Code><Message>{escape(str(error))}</Message></Error>"
    body = (
        f"<Response><Errors>{detail}</Errors></Response>"
        if service == "ec2"
        else f"<ErrorResponse>{detail}</ErrorResponse>"
    )
    return Response(body, error.status, mimetype="text/xml")
