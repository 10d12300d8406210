"""A managed node group whose nodes are Ready."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup.aws.names import prefix_if_needed
from firstup.aws.roles import Role, make_role, trust_service
from firstup.edges import child_of
from firstup.eks.pool_args import EksNodePoolArgs
from firstup.eks.site import EksSite, eks_site_of
from firstup.gates.kubernetes import NodesGate
from firstup.secret_tags import guarding_tags
from firstup.spec import parse

_GROUP_NAME_LIMIT = 63
_TEMPLATE_NAME_LIMIT = 125
_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly")


class EksNodePool(pulumi.ComponentResource):
    """`cluster` is an `EksCluster`, an `EksControlPlane` or your own `aws.eks.Cluster`.

    Nodes start after `wait_for`: on a cluster with no CNI yet, pass the CNI's and kube-proxy's `installed`.
    The group's name is generated, so a replacement is Ready before the old group goes.
    """

    node_group: aws.eks.NodeGroup
    role: Role
    ready: list[pulumi.Resource]

    def __init__(
        self,
        name: str,
        args: EksNodePoolArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: Any,
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: Any,
    ) -> None:
        self._args = args = parse(EksNodePoolArgs, args, fields, where=name)
        site = eks_site_of(cluster, name)
        super().__init__("firstup:eks:NodePool", name, None, guarding_tags(opts))
        self._prefix, self._site = name, site or EksSite.of(cluster, name, self)
        self._tags = self._site.tags_with(args.tags)
        self.role = self._role()
        template = self._launch_template()
        # Nodes cannot join without their policies and a route out, and the group's create waits for them to.
        edges = [*self.role.grants, *self._site.before_pools, *getattr(cluster, "ready", ()), *wait_for]
        self.node_group = group = self._group(template, edges)
        self.ready = [group]
        if self._site.is_reachable:
            gate = NodesGate(
                f"{name}-nodes",
                cluster=self._site.access,
                labels={"eks.amazonaws.com/nodegroup": group.node_group_name},
                count=args.awaited,
                timeout=args.timeout or self._site.gate_timeout,
                triggers=[*self._site.triggers, template, args.version or "", args.release_version or ""],
                opts=child_of(self, group),
            )
            self.ready.append(gate)
        self.register_outputs({"nodeGroupName": group.node_group_name, "roleArn": self.role.arn})

    def _role(self) -> Role:
        if self._args.role_arn is not None:
            return Role.existing(self._args.role_arn)
        return make_role(
            f"{self._prefix}-node",
            self,
            trust=trust_service("ec2.amazonaws.com"),
            managed=_POLICIES,
            policies=self._args.policies,
            permissions_boundary=self._site.permissions_boundary,
            tags=self._tags,
        )

    def _launch_template(self) -> dict[str, pulumi.Output[str]]:
        args = self._args
        if args.launch_template:
            template_id, version = args.launch_template.id, args.launch_template.version
        else:
            made = self._own_template()
            template_id, version = made.id, made.latest_version
        return {
            "id": pulumi.Output.from_input(template_id),
            "version": pulumi.Output.from_input(version).apply(lambda number: str(int(number))),
        }

    def _own_template(self) -> aws.ec2.LaunchTemplate:
        args, disk = self._args, self._args.disk
        volume: Any = {
            "volume_size": disk.size,
            "volume_type": disk.type,
            "iops": disk.iops,
            "throughput": disk.throughput,
            "encrypted": "true",
            "kms_key_id": disk.kms_key_arn,
            "delete_on_termination": "true",
        }
        groups = None
        if args.security_group_ids is not None:
            # EKS adds the cluster's group only to a template that names none.
            both = pulumi.Output.all(self._site.cluster.vpc_config.cluster_security_group_id, args.security_group_ids)
            groups = both.apply(lambda known: [known[0], *known[1]])
        instance_tags = self._tags.apply(lambda tags: {"Name": self._prefix, **tags})
        return aws.ec2.LaunchTemplate(
            self._prefix,
            name_prefix=prefix_if_needed(self._prefix, _TEMPLATE_NAME_LIMIT),
            # Bottlerocket keeps its system on the first volume, and everything else on the second.
            block_device_mappings=[
                {"device_name": "/dev/xvdb" if args.is_bottlerocket else "/dev/xvda", "ebs": volume}
            ],
            metadata_options={
                "http_endpoint": "enabled",
                "http_tokens": "required",
                "http_put_response_hop_limit": args.metadata_hop_limit,
            },
            vpc_security_group_ids=groups,
            user_data=None if args.user_data is None else pulumi.Output.from_input(args.user_data).apply(_base64),
            # A node group's own tags do not reach its instances.
            tag_specifications=[
                {"resource_type": kind, "tags": instance_tags} for kind in ("instance", "volume", "network-interface")
            ],
            tags=self._tags,
            opts=child_of(self),
        )

    def _group(self, template: Any, edges: list[pulumi.Resource]) -> aws.eks.NodeGroup:
        args: Any = self._args  # mypy gives up on this many unions in one call
        site = self._site
        taints: Any = [
            {
                "key": taint.key,
                "value": taint.value or None,
                "effect": re.sub("(?<=.)(?=[A-Z])", "_", taint.effect).upper(),
            }
            for taint in args.taints
        ]
        limit: Any = {"max_unavailable": args.max_unavailable or 1}
        if args.max_unavailable_percent is not None:
            limit = {"max_unavailable_percentage": args.max_unavailable_percent}
        # EKS refuses instance types beside a template that names one, as the user's own may.
        is_left_to_template = args.launch_template and "instance_types" not in args.model_fields_set
        return aws.eks.NodeGroup(
            self._prefix,
            node_group_name_prefix=prefix_if_needed(self._prefix, _GROUP_NAME_LIMIT),
            cluster_name=site.cluster.name,
            # The cluster's output, so that pools follow an upgrade, and only once it is done.
            version=None if args.ami_type == "CUSTOM" else args.version or site.cluster.version,
            release_version=args.release_version,
            node_role_arn=self.role.arn,
            subnet_ids=args.subnet_ids or site.node_subnet_ids,
            instance_types=None if is_left_to_template else args.instance_types,
            ami_type=pulumi.Output.from_input(args.instance_types).apply(args.ami_type_for),
            capacity_type="SPOT" if args.spot else "ON_DEMAND",
            launch_template=template,
            scaling_config={
                "min_size": args.least,
                "desired_size": args.desired,
                # EKS wants room for one node, even in an empty pool.
                "max_size": pulumi.Output.from_input(args.most).apply(lambda most: max(1, most)),
            },
            update_config=limit,
            labels=args.labels or None,
            taints=taints or None,
            tags=self._tags,
            opts=pulumi.ResourceOptions(
                parent=self, depends_on=edges, ignore_changes=["scalingConfig.desiredSize"] if args.autoscaled else None
            ),
        )


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
