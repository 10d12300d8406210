"""STS: who a caller is, and role sessions that the EKS authenticator can recognise."""

import datetime
import json
import re
import secrets
import time

import xmltodict
from botocore.exceptions import ClientError
from werkzeug import Request, Response

from firstup_sandbox.accounts import Credentials, new_access_key
from firstup_sandbox.aws.calls import AwsError, Json, Scope
from firstup_sandbox.aws.clients import client
from firstup_sandbox.core.world import World

_ROLE_ARN = re.compile(r"arn:([\w-]+):iam::(\d{12}):role/(?:.*/)?([\w+=,.@-]+)")


class Sts:
    def __init__(self, world: World) -> None:
        self._world = world

    def answer(self, scope: Scope, request: Request) -> Response:
        action = request.values.get("Action")
        if action == "GetCallerIdentity":
            result = {"Arn": scope.caller.arn, "UserId": scope.caller.access_key, "Account": scope.account}
        elif action == "AssumeRole":
            result = self._assume_role(scope, request.values.to_dict())
        else:
            raise AwsError(400, "InvalidAction", f"The sandbox does not model sts:{action}.")
        reply = {"@xmlns": "https://sts.amazonaws.com/doc/2011-06-15/", f"{action}Result": result}
        return Response(xmltodict.unparse({f"{action}Response": reply}), mimetype="text/xml")

    def _assume_role(self, scope: Scope, parameters: dict[str, str]) -> Json:
        role_arn, session = parameters.get("RoleArn", ""), parameters.get("RoleSessionName", "")
        if not (parts := _ROLE_ARN.fullmatch(role_arn)):
            raise AwsError(400, "ValidationError", f"{role_arn} is not the ARN of a role.")
        partition, account, name = parts.groups()
        if account == scope.account and not _trusts(scope, name):
            message = f"User: {scope.caller.arn} is not authorized to perform: sts:AssumeRole on resource: {role_arn}"
            raise AwsError(403, "AccessDenied", message)
        expires = time.time() + int(parameters.get("DurationSeconds", 3600))
        arn = f"arn:{partition}:sts::{account}:assumed-role/{name}/{session}"
        made = Credentials(
            new_access_key("ASIA"), secrets.token_urlsafe(30), arn, secrets.token_urlsafe(60), role_arn, expires
        )
        self._world.keyring.add(made)
        return {
            "AssumedRoleUser": {"Arn": arn, "AssumedRoleId": f"{made.access_key}:{session}"},
            "Credentials": {
                "AccessKeyId": made.access_key,
                "SecretAccessKey": made.secret_key,
                "SessionToken": made.token,
                "Expiration": datetime.datetime.fromtimestamp(expires, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            },
        }


def _trusts(scope: Scope, role_name: str) -> bool:
    try:
        role = client("iam", scope.region, scope.caller).get_role(RoleName=role_name)["Role"]
    except ClientError:
        return True  # A role that this run did not make is taken to be in the user's account already.
    policy = json.dumps(role["AssumeRolePolicyDocument"])
    trusted = ("*", scope.account, f"arn:{scope.partition}:iam::{scope.account}:root", scope.caller.principal)
    return any(json.dumps(principal) in policy for principal in trusted)
