"""Load balancers, target groups, their targets and listeners."""

from firstup_sandbox.plugins.aws.resource import Resource, capitalise, tag_list
from firstup_sandbox.plugins.values import Properties, pick

_HEALTH_CHECK = {
    "protocol": "HealthCheckProtocol",
    "port": "HealthCheckPort",
    "path": "HealthCheckPath",
    "interval": "HealthCheckIntervalSeconds",
    "timeout": "HealthCheckTimeoutSeconds",
    "healthyThreshold": "HealthyThresholdCount",
    "unhealthyThreshold": "UnhealthyThresholdCount",
}
_GROUP_ATTRIBUTES = {
    "preserveClientIp": "preserve_client_ip.enabled",
    "deregistrationDelay": "deregistration_delay.timeout_seconds",
}


class _Elb(Resource):
    """Its id is its ARN."""

    service = "elbv2"

    @property
    def tagging(self) -> Properties:
        return {"Tags": tag_list(self.tags)} if self.tags else {}

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            self.api.remove_tags(ResourceArns=[self.id], TagKeys=removed)
        if added:
            self.api.add_tags(ResourceArns=[self.id], Tags=tag_list(added))


class LoadBalancer(_Elb):
    type, named_by = "aws:lb/loadBalancer:LoadBalancer", "name"
    replaced_on = ("name", "namePrefix", "internal", "loadBalancerType")
    computed = ("arn", "dnsName", "zoneId", "vpcId")
    defaults = {"loadBalancerType": "application", "internal": False}
    minutes = (10, 10, 10)

    def create(self) -> str:
        reply = self.api.create_load_balancer(
            Name=self.inputs["name"],
            Type=self.inputs["loadBalancerType"],
            Scheme="internal" if self.inputs["internal"] else "internet-facing",
            **capitalise(pick(self.inputs, "subnets", "subnetMappings", "securityGroups")),
            **self.tagging,
        )
        return str(reply["LoadBalancers"][0]["LoadBalancerArn"])

    def finish_create(self) -> None:
        self._set_cross_zone()
        self.wait("active", lambda: None if (state := self._describe()["State"]["Code"]) == "active" else state)

    def update(self) -> None:
        if self.changed("subnets"):
            self.api.set_subnets(LoadBalancerArn=self.id, Subnets=self.inputs["subnets"])
        if self.changed("securityGroups"):
            self.api.set_security_groups(LoadBalancerArn=self.id, SecurityGroups=self.inputs.get("securityGroups", []))
        self._set_cross_zone()

    def irreversible(self) -> list[str]:
        kept = self.inputs.get("subnets", [])
        loses_subnet = isinstance(kept, list) and any(subnet not in kept for subnet in self.old.get("subnets", []))
        return ["subnets"] if loses_subnet and self.inputs["loadBalancerType"] == "network" else []

    def observe(self) -> Properties:
        live = self._describe()
        names = {"name": "LoadBalancerName", "dnsName": "DNSName", "zoneId": "CanonicalHostedZoneId", "vpcId": "VpcId"}
        return {"arn": self.id, **{ours: live[theirs] for ours, theirs in names.items()}}

    def delete(self) -> None:
        self.api.delete_load_balancer(LoadBalancerArn=self.id)

    def _describe(self) -> Properties:
        return dict(self.api.describe_load_balancers(LoadBalancerArns=[self.id])["LoadBalancers"][0])

    def _set_cross_zone(self) -> None:
        if self.changed("enableCrossZoneLoadBalancing"):
            value = str(self.inputs.get("enableCrossZoneLoadBalancing", False)).lower()
            attributes = [{"Key": "load_balancing.cross_zone.enabled", "Value": value}]
            self.api.modify_load_balancer_attributes(LoadBalancerArn=self.id, Attributes=attributes)


class TargetGroup(_Elb):
    type, named_by = "aws:lb/targetGroup:TargetGroup", "name"
    replaced_on = ("name", "namePrefix", "port", "protocol", "vpcId", "targetType", "ipAddressType")
    computed = ("arn",)
    defaults = {"targetType": "instance"}

    def create(self) -> str:
        given = capitalise(pick(self.inputs, "name", "port", "protocol", "vpcId", "targetType"))
        reply = self.api.create_target_group(**given, **self._health_check(), **self.tagging)
        return str(reply["TargetGroups"][0]["TargetGroupArn"])

    def finish_create(self) -> None:
        given = pick(self.inputs, *_GROUP_ATTRIBUTES)
        if attributes := [{"Key": _GROUP_ATTRIBUTES[key], "Value": str(value).lower()} for key, value in given.items()]:
            self.api.modify_target_group_attributes(TargetGroupArn=self.id, Attributes=attributes)

    def update(self) -> None:
        if self.changed("healthCheck"):
            self.api.modify_target_group(TargetGroupArn=self.id, **self._health_check())
        self.finish_create()

    def observe(self) -> Properties:
        (live,) = self.api.describe_target_groups(TargetGroupArns=[self.id])["TargetGroups"]
        return {"arn": self.id, "name": live["TargetGroupName"]}

    def delete(self) -> None:
        self.api.delete_target_group(TargetGroupArn=self.id)

    def _health_check(self) -> Properties:
        if "healthCheck" not in self.inputs:
            return {}
        given = {"protocol": "HTTP", "interval": 30, "healthyThreshold": 3, "unhealthyThreshold": 3}
        given |= self.inputs["healthCheck"]
        return {theirs: given[ours] for ours, theirs in _HEALTH_CHECK.items() if ours in given}


class TargetGroupAttachment(_Elb):
    type = "aws:lb/targetGroupAttachment:TargetGroupAttachment"
    replaced_on = ("targetGroupArn", "targetId", "port", "availabilityZone")
    has_tags = False

    @property
    def _target(self) -> Properties:
        target = {"Id": self.inputs["targetId"], **capitalise(pick(self.inputs, "port"))}
        return {"TargetGroupArn": self.inputs["targetGroupArn"], "Targets": [target]}

    def create(self) -> str:
        self.api.register_targets(**self._target)
        return f"{self.inputs['targetGroupArn']}-{self.inputs['targetId']}"

    def observe(self) -> Properties | None:
        listed = self.api.describe_target_health(TargetGroupArn=self.inputs["targetGroupArn"])
        is_there = any(each["Target"]["Id"] == self.inputs["targetId"] for each in listed["TargetHealthDescriptions"])
        return {} if is_there else None

    def delete(self) -> None:
        if self.observe() is not None:
            self.api.deregister_targets(**self._target)


class Listener(_Elb):
    type = "aws:lb/listener:Listener"
    replaced_on = ("loadBalancerArn",)
    computed = ("arn",)
    defaults = {"protocol": "HTTP"}
    minutes = (5, 5, 20)

    @property
    def _settings(self) -> Properties:
        actions = [pick(each, "type", "targetGroupArn") for each in self.inputs["defaultActions"]]
        return dict(capitalise({**pick(self.inputs, "port", "protocol"), "defaultActions": actions}))

    def create(self) -> str:
        reply = self.api.create_listener(
            LoadBalancerArn=self.inputs["loadBalancerArn"], **self._settings, **self.tagging
        )
        return str(reply["Listeners"][0]["ListenerArn"])

    def update(self) -> None:
        self.api.modify_listener(ListenerArn=self.id, **self._settings)

    def observe(self) -> Properties | None:
        found = self.api.describe_listeners(ListenerArns=[self.id])["Listeners"]
        return {"arn": self.id, "port": found[0]["Port"]} if found else None

    def delete(self) -> None:
        self.api.delete_listener(ListenerArn=self.id)
