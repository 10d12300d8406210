"""A managed node group whose nodes are Ready."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack, cast

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import before_the_end, child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.aws.names import numbered_prefix, prefix_if_needed
from firstup.aws.roles import Role
from firstup.clusters.drain import drain_gate
from firstup.clusters.rolling import update_timeouts
from firstup.clusters.sizes import sizes_of
from firstup.eks.context import EksContext, eks_context_of
from firstup.eks.gates.pool_settings import PoolSettingsGuard
from firstup.eks.gates.pool_size import PoolSizeStep
from firstup.eks.launch_template import make_template
from firstup.eks.node_role import make_node_role
from firstup.eks.pool_args import EksNodePoolArgs
from firstup.eks.pool_image import ami_type_of
from firstup.eks.preflight import check_instance_types
from firstup.errors import ConfigError
from firstup.gates.nodes import NodesGate
from firstup.gates.resource import Gate
from firstup.spec import known, parse

if TYPE_CHECKING:
    from firstup.clusters.existing import ExistingCluster
    from firstup.eks.cluster import EksCluster
    from firstup.eks.control_plane import EksControlPlane
    from firstup.eks.dicts import EksNodePoolArgsDict

_GROUP_NAME_LIMIT = 63
_MAX_AT_ONCE = 100
_DEFAULT_PERCENT = 33
_TEMPLATE_NAME_LIMIT = 125
_SCALING = [f"scalingConfig.{key}" for key in ("desiredSize", "minSize", "maxSize")]
_KEPT_AS_FOUND = ["diskSize", "remoteAccess", "updateConfig.updateStrategy"]


class EksNodePool(pulumi.ComponentResource):
    """An EKS managed node group, with gates that wait until its nodes are Ready.

    The group's name is generated, so a replacement is Ready before the old group is drained and deleted.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `EksNodePoolArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        cluster: An `EksCluster`, an `EksControlPlane`, an `ExistingCluster` on EKS, or your own `aws.eks.Cluster`.
        wait_for: Resources that must exist before the nodes start. On a cluster with no CNI yet, pass the `installed`
            lists of the CNI and of kube-proxy.
        **fields: Keys of `EksNodePoolArgs`, which override the same keys in `args`.

    Example:
        ```python
        firstup.EksNodePool("batch", cluster=cluster, instance_types=["c7g.xlarge"], size=3, spot=True)
        ```
    """

    node_group: aws.eks.NodeGroup
    """The AWS provider's node group resource."""
    role: Role
    """The nodes' IAM role, whose ARN is `role.arn`."""
    ready: list[pulumi.Resource]
    """The resources that show that the nodes are Ready, to use in `depends_on` or `wait_for`."""

    def __init__(
        self,
        name: str,
        args: "EksNodePoolArgs | EksNodePoolArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: "EksCluster | EksControlPlane | ExistingCluster | aws.eks.Cluster",
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: "Unpack[EksNodePoolArgsDict]",
    ) -> None:
        self._args = args = parse(EksNodePoolArgs, args, fields, where=name)
        context = eks_context_of(cluster, name)
        super().__init__("firstup:eks:NodePool", name, None, guarding_tags(opts))
        self._prefix, self._context = name, context or EksContext.of(cast("aws.eks.Cluster", cluster), name, self)
        self._tags = self._context.tags_with(args.tags)
        self._imported = args.adopt and f"{self._context.require_adopted_name(name)}:{args.adopt}"
        self._timeout = args.timeout or self._context.gate_timeout
        self._settings = self._record_settings()
        self.role = self._role()
        template = self._launch_template()
        # Nodes cannot join without their policies and a route out, and the group's create waits for them to.
        edges = [*self.role.grants, *self._context.before_pools, *getattr(cluster, "ready", ()), *wait_for]
        self.node_group = group = self._group(template, edges)
        if "instance_types" in args.model_fields_set:
            before_the_end(check_instance_types(group, args.instance_types))
        labels = {"eks.amazonaws.com/nodegroup": group.node_group_name}
        drain = drain_gate(
            self,
            group,
            labels=labels,
            cluster=self._context.identifier,
            control_plane=self._context.cloud_resource,
            access=self._context.access.data,
            timeout=self._timeout,
            is_reachable=self._context.is_reachable,
        )
        self.ready = [group, drain, self._size_gate(labels)]
        if self._context.is_reachable:
            gate = NodesGate(
                f"{name}-nodes",
                cluster=self._context.access,
                labels=labels,
                count=args.awaited,
                timeout=self._timeout,
                triggers=[*self._context.triggers, template or "", args.version or "", args.release_version or ""],
                # After the size is set; and deleted before a drain, which it undoes if the pool comes back.
                opts=child_of(self, *self.ready),
            )
            self.ready.append(gate)
        self.register_outputs({"nodeGroupName": group.node_group_name, "roleArn": self.role.arn})

    def _record_settings(self) -> pulumi.Output[dict[str, Any]]:
        """The provider keeps the last value of these keys once they are left out, so earlier runs matter."""
        args = self._args
        given = {
            "disk.iops": args.disk.iops is not None or known(args.disk.needed_iops) is not None,
            "disk.throughput": args.disk.throughput is not None,
            "release_version": args.release_version is not None,
            "instance_types": not args.leaves_types_to_template,
            "adopt": args.adopt is not None,
        }
        adopted = {"fixed": args.fixed_while_adopted()} if args.adopt else {}
        repair = {"setsRepair": True} if args.node_repair else {}
        gate = Gate(
            f"{self._prefix}-settings",
            kind=PoolSettingsGuard,
            condition={"given": [key for key, is_given in given.items() if is_given], **repair, **adopted},
            opts=child_of(self),
        )
        stored: pulumi.Output[dict[str, Any]] = vars(gate)["condition"]
        return stored

    def _name_prefix(self, limit: int) -> pulumi.Output[Any]:
        """Another prefix replaces the resource."""

        def prefix(renewals: int) -> str | None:
            return numbered_prefix(self._prefix, renewals, limit) if renewals else prefix_if_needed(self._prefix, limit)

        return self._settings.apply(lambda stored: prefix(int(stored.get("renewals", 0))))

    def _repair_config(self) -> pulumi.Output[Any]:
        """Left out for a pool that never had the key, so that a setting made outside the stack stays."""
        wanted = {"enabled": self._args.node_repair}
        return self._settings.apply(lambda stored: wanted if stored.get("setsRepair") else None)

    def _size_gate(self, labels: Mapping[str, Any]) -> Gate:
        return Gate(
            f"{self._prefix}-size",
            kind=PoolSizeStep,
            condition={
                "group": self.node_group.node_group_name,
                "labels": labels,
                "isReachable": self._context.is_reachable,
                **sizes_of(self._args),
                # A replacement may start at the size in the state. As a note, since it moves with each refresh.
                "notes": {"startSize": self.node_group.scaling_config.desired_size},
            },
            access=self._context.access.data,
            timeout=self._timeout,
            opts=child_of(self),
        )

    def _role(self) -> Role:
        if self._args.role_arn is not None:
            return Role.existing(self._args.role_arn)
        return make_node_role(self._prefix, self, self._context, self._args.policies, self._tags)

    def _launch_template(self) -> dict[str, pulumi.Output[str]] | None:
        args = self._args
        if args.launch_template:
            template_id, version = args.launch_template.id, args.launch_template.version
        elif args.adopt:
            return None  # EKS gives a group a template only when it creates the group.
        else:
            made = make_template(self, args, self._context, self._name_prefix(_TEMPLATE_NAME_LIMIT), self._tags)
            template_id, version = made.id, made.latest_version
        return {
            "id": pulumi.Output.from_input(template_id),
            "version": pulumi.Output.from_input(version).apply(lambda number: str(int(number))),
        }

    def _subnet_ids(self) -> Any:
        ids, zones = self._args.subnet_ids or self._context.node_subnet_ids, self._args.zones
        if zones is None:
            return ids

        def keep(known: list[Any]) -> list[str]:
            wanted, zone_of = known
            if missing := sorted(set(wanted) - set(zone_of.values())):
                fix = f"Choose among: {', '.join(sorted(set(zone_of.values())))}."
                raise ConfigError.at(f"{self._prefix}.zones", f"has {missing[0]}, where the pool has no subnet. {fix}")
            return [subnet for subnet, zone in zone_of.items() if zone in wanted]

        def look_up(known: Any) -> pulumi.Output[list[str]]:
            opts = pulumi.InvokeOptions(parent=self)
            zone_of = {one: aws.ec2.get_subnet_output(id=one, opts=opts).availability_zone for one in known}
            return pulumi.Output.all(zones, zone_of).apply(keep)

        return pulumi.Output.from_input(ids).apply(look_up)

    def _group(self, template: Any, edges: list[pulumi.Resource]) -> aws.eks.NodeGroup:
        args: Any = self._args  # mypy gives up on this many unions in one call
        context = self._context
        taints: Any = [
            {
                "key": taint.key,
                "value": taint.value or None,
                "effect": re.sub("(?<=.)(?=[A-Z])", "_", taint.effect).upper(),
            }
            for taint in args.taints
        ]
        sizes, nodes, at_once = sizes_of(args), known(args.most), known(args.max_unavailable)
        # The provider rolls before it sets a new limit, so by default the timeout allows for one node at a time.
        limit: Any = {"max_unavailable_percentage": _DEFAULT_PERCENT}
        if args.max_unavailable is not None:
            # EKS refuses more than the group's largest size.
            limit = {"max_unavailable": pulumi.Output.all(args.max_unavailable, sizes["maxSize"]).apply(min)}
        if args.max_unavailable_percent is not None:
            limit = {"max_unavailable_percentage": args.max_unavailable_percent}
        if nodes and (percent := known(args.max_unavailable_percent)):
            at_once = min(nodes * percent // 100, _MAX_AT_ONCE)
        return aws.eks.NodeGroup(
            self._prefix,
            node_group_name=args.adopt and self._settings.apply(lambda _: args.adopt),
            node_group_name_prefix=None if args.adopt else self._name_prefix(_GROUP_NAME_LIMIT),
            cluster_name=context.cluster.name,
            # The cluster's output, so that pools follow an upgrade, and only once it is done.
            version=None if args.has_custom_image else args.version or context.cluster.version,
            release_version=args.release_version,
            node_role_arn=self.role.arn,
            subnet_ids=self._subnet_ids(),
            instance_types=None if args.leaves_types_to_template else args.chosen_instance_types,
            ami_type=ami_type_of(self, args, context.cluster.name),
            capacity_type="SPOT" if args.spot else "ON_DEMAND",
            launch_template=template,
            scaling_config={"min_size": sizes["minSize"], "desired_size": sizes["size"], "max_size": sizes["maxSize"]},
            update_config=limit,
            force_update_version=args.force_update or None,
            node_repair_config=self._repair_config(),
            labels=args.labels or None,
            taints=taints or None,
            tags=args.tags if args.adopt else self._tags,
            opts=pulumi.ResourceOptions(
                parent=self,
                depends_on=edges,
                # With a change of the bounds the provider would send a stale size, so the size gate applies them.
                ignore_changes=[*(_SCALING if args.autoscaled else ()), *(_KEPT_AS_FOUND if args.adopt else ())]
                or None,
                import_=self._imported,
                replace_on_changes=self._replaced_on(),
                custom_timeouts=update_timeouts(nodes, at_once),
            ),
        )

    def _replaced_on(self) -> list[str] | None:
        if self._args.upgrade == "new-group":
            return ["launchTemplate", "releaseVersion", "version"]
        # The provider sends a release only when it changes, and EKS rolls to the newest image without one.
        if self._args.release_version is None:
            return None
        return ["launchTemplate"] if self._args.release_minor else ["launchTemplate", "version"]
