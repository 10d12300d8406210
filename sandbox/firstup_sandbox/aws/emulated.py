"""The services that moto plays, with the delays and refusals that matter to ordering."""

import io
import threading
from collections.abc import Callable
from typing import Any

import xmltodict
from moto.ec2.models import ec2_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response

from firstup_sandbox.accounts import Credentials
from firstup_sandbox.aws import leftovers, moto_patches, moto_refusals
from firstup_sandbox.aws.calls import AwsError, Scope
from firstup_sandbox.aws.fleet import Fleet
from firstup_sandbox.core import delays
from firstup_sandbox.core.world import World

_GUARDED_DELETES = {
    "DeleteSubnet": "SubnetId",
    "DeleteSecurityGroup": "GroupId",
    "DetachInternetGateway": "VpcId",
    "ReleaseAddress": "AllocationId",
}


class Emulated:
    def __init__(self, world: World, user_of: Callable[[str], str | None]) -> None:
        """`user_of` names what still uses a subnet or security group, outside moto."""
        self._world = world
        self._user_of = user_of
        self.fleet = Fleet(world)
        moto_patches.mend_ipv6_subnets()
        moto_patches.mend_rule_descriptions()
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._lock = threading.Lock()  # moto's backends are not thread-safe.
        self._follow_ups: dict[str, Callable[[Scope, dict[str, Any]], None]] = {
            "CreateNatGateway": self._start_nat,
            "DeleteNatGateway": self._end_nat,
            "CreateAccessKey": self._learn_key,
            "CreateLaunchTemplate": moto_patches.drop_own_tags_from_template,
            "RunInstances": self.fleet.launch,
            "TerminateInstances": self.fleet.terminate,
        }

    def answer(self, service: str, scope: Scope, request: Request) -> Response:
        body = request.get_data()
        action = request.values.get("Action", "") if service in ("ec2", "iam") else ""
        moto_refusals.refuse_invalid(service, action, request)
        if action == "RunInstances":
            body = moto_patches.patch_run_instances(body)
        environ = {**request.environ, "HTTP_X_MOTO_ACCOUNT_ID": scope.account}
        environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        with self._lock:
            if action in _GUARDED_DELETES:
                self._refuse_if_in_use(scope, request.values.get(_GUARDED_DELETES[action], ""))
            if action == "DescribeLaunchTemplates":
                moto_patches.renew_template_tags(scope)
            try:
                response = Response.from_app(self._moto, environ, buffered=True)
            except ImportError as error:
                message = f'The sandbox needs {error.name} for {service}. Run `pip install "moto[server]"`.'
                raise AwsError(400, "UnsupportedOperation", message) from error
            if response.status_code == 200 and (follow_up := self._follow_ups.get(action)):
                reply = xmltodict.parse(response.get_data())
                follow_up(scope, reply[f"{action}Response"])
                response.set_data(xmltodict.unparse(reply))
        return response

    def _refuse_if_in_use(self, scope: Scope, resource_id: str) -> None:
        gateways = (
            f"NAT gateway {nat.id}"
            for nat in ec2_backends[scope.account][scope.region].nat_gateways.values()
            if nat.state != "deleted"
            and resource_id in (nat.subnet_id, nat.vpc_id, *(each.get("allocationId") for each in nat.address_set))
        )
        if user := self._user_of(resource_id) or next(gateways, None):
            message = f"{resource_id} has dependencies and cannot be deleted: {user} still uses it."
            raise AwsError(400, "DependencyViolation", message, hazard="delete-refused", subject=f"ec2/{resource_id}")
        leftovers.refuse_if_held(scope, resource_id)

    def _start_nat(self, scope: Scope, reply: dict[str, Any]) -> None:
        reply["natGateway"]["state"] = "pending"
        self._move_nat(scope, reply["natGateway"]["natGatewayId"], "pending", delays.NAT_CREATE, "available")

    def _end_nat(self, scope: Scope, reply: dict[str, Any]) -> None:
        self._move_nat(scope, reply["natGatewayId"], "deleting", delays.NAT_DELETE, "deleted")

    def _move_nat(self, scope: Scope, nat_id: str, through: str, delay: delays.Delay, to: str) -> None:
        nat, subject = ec2_backends[scope.account][scope.region].nat_gateways[nat_id], f"ec2/{nat_id}"
        seconds = self._world.draw(delay, subject)
        nat.state = through
        self._world.journal.record(subject, through, delay=seconds)

        def arrive() -> None:
            if nat.state == through:
                self._world.journal.record(subject, to)
                if to == "deleted":
                    moto_patches.free_nat_address(nat)
                nat.state = to

        self._world.later(seconds, arrive)

    def _learn_key(self, scope: Scope, reply: dict[str, Any]) -> None:
        key = reply["CreateAccessKeyResult"]["AccessKey"]
        arn = f"arn:{scope.partition}:iam::{scope.account}:user/{key['UserName']}"
        self._world.keyring.add(Credentials(key["AccessKeyId"], key["SecretAccessKey"], arn))
