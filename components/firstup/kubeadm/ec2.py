"""New hosts on EC2, behind a balancer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import before_the_end, child_of
from firstup.aws.identity import identity_of
from firstup.aws.network import AwsNetwork
from firstup.gates.guard import Fixed
from firstup.gates.resource import Gate
from firstup.kubeadm.args import CONTROLLERS, KubeadmClusterArgs
from firstup.kubeadm.balancer import ApiBalancer
from firstup.kubeadm.containerd import DEFAULT_VERSION
from firstup.kubeadm.ec2_warnings import warnings_of
from firstup.kubeadm.firewall import Firewall
from firstup.kubeadm.fixed_keys import guard_of
from firstup.kubeadm.gates.instances import InstancesGuard
from firstup.kubeadm.gates.private_zone import PrivateZoneStep
from firstup.kubeadm.instance_types import BASTION_TYPES, architecture_of
from firstup.kubeadm.machines import Machine, Machines
from firstup.kubeadm.preflight import check_image
from firstup.kubeadm.user_data import user_data
from firstup.spec.messages import reported_at
from firstup.spec.ranges import require_apart
from firstup.ssh import keys
from firstup.ssh.args import JumpHostArgs
from firstup.ssh.login import Login, new_private_key

_CANONICAL = {"aws": "099720109477", "aws-cn": "837727238323", "aws-us-gov": "513442679011"}
# Each would replace or reboot every host of a pool at once. `pulumi up --replace` takes them up, host by host.
_ONLY_FOR_NEW_HOSTS = ["ami", "userData", "instanceType", "subnetId", "keyName"]
_NEW_BALANCER = "replace the API's balancer, and lose the cluster unless it has an `endpoint.name` of your own"
_LOCKED_OUT = "lock firstup out of the instances, unless you have added the new key to each one's authorized_keys"


@dataclass(kw_only=True)
class _Ec2Machines(Machines):
    balancer: ApiBalancer
    launcher: "_Launcher"

    def await_traffic(self, first: pulumi.Resource) -> list[pulumi.Resource]:
        return [self.balancer.health_gate(first)]

    def refuse_skipped_edits(self, nodes: Sequence[pulumi.Resource]) -> None:
        self.launcher.instances_gate(nodes)


def ec2_machines(name: str, args: KubeadmClusterArgs, parent: pulumi.Resource) -> Machines:
    for warning in warnings_of(args):
        pulumi.log.warn(warning, parent)
    network = AwsNetwork(name, args.ec2.network, child_of(parent), tags=args.ec2.tags)
    private_key = args.ssh.private_key or new_private_key(f"{name}-ssh-key", parent)
    public_key = pulumi.Output.unsecret(
        pulumi.Output.from_input(private_key).apply(lambda key: keys.show(keys.private_key(key)))
    )
    fixed = {
        "endpoint.internal": Fixed(args.endpoint.internal),
        "ssh.private_key": Fixed(public_key.apply(lambda line: keys.public_key(line).fingerprint), _LOCKED_OUT),
    }
    guard = guard_of(name, args, parent, fixed, _NEW_BALANCER)
    vpc_id = _checked_vpc(name, args, network, parent)
    # A refused `endpoint.internal` must not close the running balancer either.
    firewall = Firewall(name, args, vpc_id, network.nat_addresses, child_of(parent, guard.gate))
    key_pair = aws.ec2.KeyPair(name, public_key=public_key, tags=args.ec2.tags, opts=child_of(parent, guard.gate))
    launcher = _Launcher(name, args, network, key_pair, parent)

    login, outputs = Login(args.ssh, private_key, args.gate_timeout), dict[str, Any](vpc_id=network.vpc_id)
    if args.ssh.private_key is None:
        outputs["ssh_private_key"] = private_key
    if firewall.bastion:
        bastion = launcher.bastion(firewall.bastion)
        login.go_through(name, JumpHostArgs(address=bastion.public_ip), bastion.id, parent)
        outputs["bastion_address"] = bastion.public_ip
    elif jump := args.ssh.jump:
        login.go_through(name, jump, jump.address, parent)

    instances = {
        key: launcher.node(pool, key, index, firewall)
        for pool in args.pools
        for index, key in enumerate(args.host_names(pool))
    }
    controllers = {key: instances[key] for key in args.host_names(CONTROLLERS)}
    balancer = ApiBalancer(name, args, network, firewall.balancer, controllers, guard, parent)
    target, dns = balancer.balancer, args.endpoint.dns
    # A CNAME cannot be at a zone's apex.
    is_alias = dns and (dns.backend == "route53" or dns.zone == args.endpoint.name)
    alias = {"alias": {"name": target.dns_name, "zone_id": target.zone_id}}
    return _Ec2Machines(
        by_name={key: _machine(key, instance) for key, instance in instances.items()},
        login=login,
        record=alias if is_alias else {"type": "CNAME", "values": [target.dns_name]},
        own_name=target.dns_name.apply(str.lower),
        targets=[target.dns_name],
        wiring=[*balancer.wiring, *_zone_gates(name, args, network, parent)],
        outputs=outputs,
        balancer=balancer,
        launcher=launcher,
        guard=guard,
    )


def _machine(key: str, instance: aws.ec2.Instance) -> Machine:
    # A replacement runs beside the old instance for a while, so its Node needs another name.
    node_name = instance.id.apply(lambda identifier: f"{key}-{identifier[-8:]}")
    provider_id = pulumi.Output.format("aws:///{}/{}", instance.availability_zone, instance.id)
    ssh = {"address": instance.private_ip, "port": 22}
    return Machine(instance.id, node_name, instance.private_ip, ssh, provider_id)


def _zone_gates(name: str, args: KubeadmClusterArgs, network: AwsNetwork, parent: pulumi.Resource) -> list[Gate]:
    """A new VPC sees no private zone. One that is given by its ID may be private without saying so."""
    dns = args.endpoint.dns
    if not dns or dns.backend != "route53" or args.ec2.network.is_existing:
        return []
    if not (dns.private or args.endpoint.private or dns.zone_id):
        return []
    lookup = pulumi.InvokeOptions(parent=parent)
    zone_id = dns.zone_id or aws.route53.get_zone_output(name=dns.zone, private_zone=True, opts=lookup).zone_id
    gate = Gate(
        f"{name}-zone-association",
        kind=PrivateZoneStep,
        condition={"link": {"zoneId": zone_id, "vpcId": network.vpc_id}},
        access={"aws": identity_of(network)},
        timeout=args.gate_timeout,
        opts=child_of(parent),
    )
    return [gate]


def _checked_vpc(
    name: str, args: KubeadmClusterArgs, network: AwsNetwork, parent: pulumi.Resource
) -> pulumi.Output[str]:
    """The VPC's ID, once an existing one's range is known to be clear of the cluster's."""
    if not args.ec2.network.is_existing:
        return network.vpc_id

    def check(vpc: aws.ec2.GetVpcResult) -> str:
        with reported_at(name):
            require_apart(
                {("the VPC",): vpc.cidr_block, ("pod_cidr",): args.pod_cidr, ("service_cidr",): args.service_cidr}
            )
        return vpc.id

    return aws.ec2.get_vpc_output(id=network.vpc_id, opts=pulumi.InvokeOptions(parent=parent)).apply(check)


class _Launcher:
    def __init__(
        self,
        name: str,
        args: KubeadmClusterArgs,
        network: AwsNetwork,
        key_pair: aws.ec2.KeyPair,
        parent: pulumi.Resource,
    ) -> None:
        self._name, self._args, self._network, self._parent = name, args, network, parent
        self._key_pair = key_pair
        self._images: dict[str, pulumi.Output[str]] = {}
        self._launched: dict[str, dict[str, Any]] = {}

    def bastion(self, group: aws.ec2.SecurityGroup) -> aws.ec2.Instance:
        ec2, subnets = self._args.ec2, self._network.public_subnet_ids
        kind = ec2.bastion.instance_type or BASTION_TYPES[self._args.architecture]
        instance = self._instance(
            "bastion",
            self._network.public_routes,
            ami=ec2.ami or self._default_image(kind),
            instance_type=kind,
            subnet_id=subnets[0],
            associate_public_ip_address=True,
            vpc_security_group_ids=[group.id],
            root_block_device={"encrypted": True, "volume_type": "gp3"},
            metadata_options=_metadata_options(hop_limit=1),
        )
        asked = {"ec2.bastion.instance_type": (instance.instance_type, [kind])}
        self._record("bastion", instance, kind, ("ec2.ami", ec2.ami), subnets, asked)
        return instance

    def node(self, pool: str, key: str, index: int, firewall: Firewall) -> aws.ec2.Instance:
        args, network, is_controller = self._args, self._network, pool == CONTROLLERS
        stated, path = args.pools[pool], pool if is_controller else f"node_pools.{pool}"
        kind = args.instance_type(pool)
        subnets = allowed = network.control_plane_subnet_ids if is_controller else network.subnet_ids
        if is_controller and args.ec2.network.control_plane_cidrs and not args.may_isolate_controllers:
            # Those subnets have no route out. A controller that already runs in one was given a route by hand.
            subnets, allowed = network.subnet_ids, _joined(subnets, network.subnet_ids)
        installer = user_data(args.version, args.containerd_version or DEFAULT_VERSION)
        own = [firewall.nodes.id, *([firewall.controllers.id] if is_controller else [])]
        instance = self._instance(
            key,
            # Packages and images come through NAT, and cloud-init tries only once.
            network.egress,
            ami=stated.ami or args.ec2.ami or self._default_image(kind),
            instance_type=kind,
            subnet_id=subnets.apply(lambda ids: ids[index % len(ids)]),
            vpc_security_group_ids=_joined(own, args.ec2.security_group_ids or []),
            iam_instance_profile=args.ec2.instance_profile,
            user_data=None if args.preinstalled and args.has_own_image(pool) else installer,
            metadata_options=_metadata_options(args.ec2.metadata_hop_limit),
            root_block_device={"encrypted": True, "volume_type": "gp3", "volume_size": stated.disk_size},
        )
        asked = {f"{path}.instance_type": (instance.instance_type, [kind])}
        if args.ec2.instance_profile is None:
            # The provider swaps a profile in place, but leaves one that is no longer stated.
            asked["ec2.instance_profile"] = instance.iam_instance_profile.apply(lambda has: has or ""), [""]
        image = (f"{path}.ami", stated.ami) if stated.ami else ("ec2.ami", args.ec2.ami)
        self._record(key, instance, kind, image, allowed, asked, is_controller=is_controller)
        return instance

    def instances_gate(self, nodes: Sequence[pulumi.Resource]) -> Gate:
        name = f"{self._name}-instances"
        condition = {"gate": name, "instances": self._launched}
        # After the nodes, so that a replacement which fails there still counts as under way in the next run.
        return Gate(name, kind=InstancesGuard, condition=condition, opts=child_of(self._parent, *nodes))

    def _record(
        self,
        key: str,
        instance: aws.ec2.Instance,
        kind: pulumi.Input[str],
        image: tuple[str, pulumi.Input[str] | None],
        subnets: pulumi.Input[Sequence[str]],
        asked: dict[str, Any],
        *,
        is_controller: bool = False,
    ) -> None:
        """`asked` gives, by a key's path, what the instance has and what it may have."""
        path, ami = image
        if ami:
            before_the_end(check_image(f"{self._name}.{path}", instance, ami, kind))
        asked = {
            **asked,
            "ec2.network": (instance.subnet_id, subnets),
            **({path: (instance.ami, [ami])} if ami else {}),
        }
        self._launched[key] = {
            "id": instance.id,
            "urn": instance.urn,
            "isController": is_controller,
            "image": {"statedAt": path} if ami else {"architecture": _architecture(kind)},
            "keys": {path: {"has": has, "may": may} for path, (has, may) in asked.items()},
        }

    def _instance(self, key: str, wait_for: list[pulumi.Resource], **own: Any) -> aws.ec2.Instance:
        name = f"{self._name}-{key}"
        return aws.ec2.Instance(
            name,
            key_name=self._key_pair.key_name,
            tags=pulumi.Output.from_input(self._args.ec2.tags).apply(lambda tags: {"Name": name, **tags}),
            **own,
            opts=pulumi.ResourceOptions(parent=self._parent, depends_on=wait_for, ignore_changes=_ONLY_FOR_NEW_HOSTS),
        )

    def _default_image(self, kind: pulumi.Input[str]) -> pulumi.Output[str]:
        def image(architecture: str) -> pulumi.Output[str]:
            if architecture not in self._images:
                self._images[architecture] = self._ubuntu(architecture)
            return self._images[architecture]

        return _architecture(kind).apply(image)

    def _ubuntu(self, architecture: str) -> pulumi.Output[str]:
        opts = pulumi.InvokeOptions(parent=self._parent)
        pattern = f"ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-{architecture}-server-*"
        owners = aws.get_partition_output(opts=opts).partition.apply(lambda found: [_CANONICAL.get(found, "amazon")])
        filters: list[Any] = [{"name": "name", "values": [pattern]}]
        return aws.ec2.get_ami_output(most_recent=True, owners=owners, filters=filters, opts=opts).id


def _architecture(kind: pulumi.Input[str]) -> pulumi.Output[str]:
    return pulumi.Output.from_input(kind).apply(lambda known: str(architecture_of(known)))


def _joined(*lists: Any) -> pulumi.Output[list[str]]:
    return pulumi.Output.all(*lists).apply(lambda known: [item for one in known for item in one])


def _metadata_options(hop_limit: int) -> dict[str, Any]:
    """IMDSv2 alone. With one hop, pods off the host's network cannot reach it."""
    return {"http_endpoint": "enabled", "http_tokens": "required", "http_put_response_hop_limit": hop_limit}
