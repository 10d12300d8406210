"""An EKS control plane that answers, with its role, logs, key and access entries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import after, before_the_end, child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.aws.identity import identity_of
from firstup.aws.network import AwsNetwork
from firstup.aws.roles import Role, make_role, trust_service
from firstup.aws.zones import require_zones_with_eks
from firstup.clusters.network import with_network
from firstup.eks import kubeconfig
from firstup.eks.access_entries import make_access_entries
from firstup.eks.context import EksContext
from firstup.eks.control_plane_args import NO_ROUTE_FOR_AUTO_MODE, EksControlPlaneArgs
from firstup.eks.fixed_keys import OWN_KEY, fixed_keys, key_description
from firstup.eks.gates.auto_node_access import AutoNodeAccessStep
from firstup.eks.gates.imports import ImportsCheck
from firstup.eks.gates.interfaces import InterfacesCleanup
from firstup.eks.key import key_behind
from firstup.eks.own_network import derived_name, make_network
from firstup.eks.preflight import check_cluster
from firstup.eks.security_group_rules import make_rules
from firstup.errors import ConfigError
from firstup.gates.access import ClusterAccess
from firstup.gates.api import ApiGate
from firstup.gates.guard import DataLossGuard
from firstup.gates.resource import Gate
from firstup.gates.version import kubernetes_version_gate
from firstup.spec import known, parse

if TYPE_CHECKING:
    from firstup.eks.dicts import EksControlPlaneArgsDict, EksControlPlaneFields

_AUTO_POLICIES = [f"AmazonEKS{part}Policy" for part in ("Compute", "BlockStorage", "LoadBalancing", "Networking")]
_AUTO_NODE_POLICIES = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"]
_CREATORS_GRANT = "accessConfig.bootstrapClusterCreatorAdminPermissions"
_KEPT_AS_FOUND = ("bootstrapSelfManagedAddons", "remoteNetworkConfig")
_KEY_ACTIONS = ["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:ListGrants"]


class EksControlPlane(pulumi.ComponentResource):
    """An EKS control plane whose API server answers, with its network, IAM role, logs, key and access entries.

    The control plane comes with no CNI, kube-proxy or CoreDNS. Add each of them as an `Addon`, and the first two before
    any pool.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `EksControlPlaneArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        **fields: Keys of `EksControlPlaneArgs`, which override the same keys in `args`. Here `network` also takes an
            `AwsNetwork`.

    Example:
        ```python
        plane = firstup.EksControlPlane("shop", version="1.36")
        firstup.Addon("vpc-cni", cluster=plane)
        ```
    """

    cluster: aws.eks.Cluster
    """The AWS provider's cluster resource."""
    network: AwsNetwork
    """The control plane's network."""
    role: Role
    """The cluster's IAM role, whose ARN is `role.arn`."""
    kubeconfig: pulumi.Output[str]
    """A secret kubeconfig, which waits for the API server but not for nodes."""
    access: ClusterAccess
    """The address and credentials with which gates reach the cluster."""
    ready: list[pulumi.Resource]
    """The resources that show that the API server answers, to use in `depends_on`."""
    oidc_provider_arn: pulumi.Output[str] | None
    """The ARN of the cluster's IAM OIDC provider, or None unless `oidc_provider` is set."""
    auto_node_role: Role | None = None
    """The IAM role of Auto Mode's nodes, or None without Auto Mode."""
    context: EksContext
    """Internal: what add-ons and pools need to know about the cluster."""

    def __init__(
        self,
        name: str,
        args: "EksControlPlaneArgs | EksControlPlaneArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: "Unpack[EksControlPlaneFields]",
    ) -> None:
        given, network = with_network(fields, AwsNetwork)
        self._args = args = parse(EksControlPlaneArgs, args, given, where=name)
        if args.endpoint.reachable:
            kubeconfig.require_command(args.kubeconfig, name)
        self._prefix = name
        opts = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(transformations=[self._hold_own_roles]))
        super().__init__("firstup:eks:ControlPlane", name, None, guarding_tags(opts))
        self._validate_identity()
        # With no edge, so that the gates' process starts, or fails, before the control plane is waited for.
        Gate(f"{name}-imports", kind=ImportsCheck, condition={"cluster": "eks"}, opts=child_of(self))
        self.network = network or make_network(name, self, args)
        # Not auto-named, since the log group must carry the name first.
        cluster_name = args.cluster_name or derived_name(name)
        self.network.cluster_name = self.network.cluster_name or known(cluster_name)
        key = args.encryption.key_arn if args.encryption and args.encryption.enabled else None
        self._given_key = None if key is None else key_behind(key, self)
        keys = fixed_keys(args, derived_name(name), self._given_key)
        self._guard = DataLossGuard(name, self, keys, lookup=self._lookup(cluster_name))
        self.cluster = self._cluster(cluster_name)
        self._check_ahead()
        network_backstop = self.network.guard.backstop or self.network.guard.arm(self, after=[self.cluster])
        backstop = self._guard.arm(self, [self.cluster], after=[network_backstop])
        reached = EksContext.of(self.cluster, name, self, args.kubeconfig)
        # A rule may be what lets the deployer reach a private endpoint.
        grants = [*make_access_entries(name, self, self.cluster, args), *make_rules(name, self, self.cluster, args)]
        # After the cluster, so that a version which EKS refused is never recorded. It still speaks in the preview.
        # Pools wait for this gate, and so nothing runs in the cluster before the backstop is there.
        version = kubernetes_version_gate(name, args.version, child_of(self, self.cluster, backstop))
        api_gate = self._api_gate(reached.access, grants, version) if args.endpoint.reachable else None
        self.ready = [api_gate] if api_gate else [version, *grants]
        self.ready += self._auto_node_access(reached.access)
        self.access = reached.access.after(self.ready)
        self.kubeconfig = after(reached.shareable_kubeconfig, self.ready)
        self.context = replace(
            reached,
            access=self.access,
            api_gate=api_gate,
            is_reachable=args.endpoint.reachable,
            gate_timeout=args.gate_timeout,
            version=args.version,
            node_subnet_ids=self.network.subnet_ids,
            # Nodes pull images and call AWS through NAT.
            before_pools=[*self.network.egress, self._interfaces_gate()],
            tags=args.tags,
            permissions_boundary=args.permissions_boundary,
            # An adopted cluster may have one, and IAM allows no second.
            makes_oidc_provider=args.oidc_provider or not args.adopt,
            adopted_name=known(args.cluster_name) if args.adopt else None,
            is_ipv6=args.ip_family == "ipv6",
            is_isolated=self.network.args.nat == "none",
        )
        self.oidc_provider_arn = self.context.oidc_provider_arn if args.oidc_provider else None
        self.register_outputs({"name": self.cluster.name, "endpoint": self.cluster.endpoint})

    def _validate_identity(self) -> None:
        """Apart from the kubeconfig itself, which is not rendered until the cluster exists."""

        def validate(both: list[Any]) -> None:
            kubeconfig.require_expressible(kubeconfig.kubernetes_user(*both), both[1], self._prefix)

        pulumi.Output.all(identity_of(self), dict(self._args.kubeconfig)).apply(validate)

    def _check_ahead(self) -> None:
        name, network = self._prefix, self.network.args
        before_the_end(check_cluster(name, self.cluster, self._args.version, network))
        if network.zones:
            require_zones_with_eks(network.zones, self, f"{name}.network.zones")
        if self._args.is_auto and network.control_plane_subnet_ids is not None:
            pulumi.log.warn(
                "Auto Mode starts its nodes in `network.control_plane_subnet_ids`, not in `subnet_ids`. "
                "Those subnets need a route out, and room for the nodes and their pods.",
                self,
            )
        if self._args.ip_family == "ipv6" and not (network.ipv6 or network.is_existing):
            raise ConfigError.at(f"{name}.network.ipv6", "is off, and `ip_family: ipv6` needs it. Set it to true.")
        if self._args.is_auto and network.control_plane_cidrs:  # Of a network that was made apart.
            raise ConfigError.at(f"{name}.network.control_plane_cidrs", NO_ROUTE_FOR_AUTO_MODE)

    def _lookup(self, cluster_name: pulumi.Input[str]) -> dict[str, Any]:
        own_key = {"ownKey": OWN_KEY, "keyDescription": key_description(self._prefix)}
        return {"lookup": "eks", "identity": identity_of(self), "cluster": cluster_name, **own_key}

    def _hold_own_roles(self, child: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult | None:
        """Another role means another cluster, and the role's policy must not move to a key that is refused."""
        own = (f"{self._prefix}-cluster", f"{self._prefix}-auto-node")
        if not (isinstance(child.resource, aws.iam.Role) and child.name in own and child.opts.parent is self):
            return None
        self._guard.held.append(child.resource)
        return pulumi.ResourceTransformationResult(child.props, self._guard.holding(child.opts))

    def _cluster(self, cluster_name: pulumi.Input[str]) -> aws.eks.Cluster:
        name, args = self._prefix, self._args
        # A derived name, and the creator's grant, are settled at creation: a change would replace the cluster.
        name_is_settled = [] if args.cluster_name else ["name"]
        key_arn = self._key_arn()
        self.role = self._role(key_arn)
        auto_mode, auto_grants = self._auto_mode()
        wait_for = [
            self.network.guard.gate,
            # Pulumi deletes in waves, by depth. This puts the cluster in the NAT gateway's wave, not in the next one.
            *self.network.before_nat,
            *self.role.grants,
            *auto_grants,
            # EKS would make the group itself, with no retention, and make it again during a destroy.
            *self._log_group(cluster_name, name_is_settled),
        ]
        network_config: Any = {"service_ipv4_cidr": args.service_cidr} if args.service_cidr else {}
        if args.ip_family == "ipv6":
            network_config["ip_family"] = "ipv6"
        if args.auto_mode:
            network_config["elastic_load_balancing"] = {"enabled": args.is_auto}
        vpc_config: Any = {
            "subnet_ids": self.network.control_plane_subnet_ids,
            "security_group_ids": args.security_group_ids,
            "endpoint_public_access": args.endpoint.public,
            "endpoint_private_access": args.endpoint.private,
            # Left out, the provider would keep an earlier list.
            "public_access_cidrs": (args.endpoint.allow or ["0.0.0.0/0"]) if args.endpoint.public else None,
        }
        log_types = args.logs.types if args.logs and args.logs.enabled else ()
        opts = pulumi.ResourceOptions(
            parent=self,
            depends_on=wait_for,
            # EKS would refuse only at the end of a destroy, with the pools gone; this refuses in its preview.
            protect=True if args.deletion_protection is True else None,
            import_=known(args.cluster_name) if args.adopt else None,
            ignore_changes=[*name_is_settled, _CREATORS_GRANT, *(_KEPT_AS_FOUND if args.adopt else ())],
            # The provider would plan an update, call nothing, and leave the cluster on a key that is then deleted.
            replace_on_changes=["encryptionConfig.provider.keyArn"],
        )
        return aws.eks.Cluster(
            name,
            name=cluster_name,
            version=args.version,
            role_arn=self.role.arn,
            vpc_config=vpc_config,
            kubernetes_network_config=network_config or None,
            # EKS's own copies would be a second owner of the CNI, kube-proxy and CoreDNS.
            bootstrap_self_managed_addons=False,
            access_config={
                "authentication_mode": args.authentication_mode or "API",
                "bootstrap_cluster_creator_admin_permissions": args.creator_is_admin,
            },
            enabled_cluster_log_types=[kind.replace("-m", "M") for kind in log_types] or None,
            encryption_config=None if key_arn is None else {"provider": {"key_arn": key_arn}, "resources": ["secrets"]},
            upgrade_policy={"support_type": args.upgrade_policy.upper()} if args.upgrade_policy else None,
            zonal_shift_config=None if args.zonal_shift is None else {"enabled": args.zonal_shift},
            deletion_protection=args.deletion_protection,
            tags=args.tags,
            **auto_mode,
            opts=self._guard.holding(opts),
        )

    def _role(self, key_arn: pulumi.Input[str] | None) -> Role:
        args = self._args
        if args.role_arn is not None:
            return Role.existing(args.role_arn)
        return make_role(
            f"{self._prefix}-cluster",
            self,
            trust=trust_service("eks.amazonaws.com", tag_session=True),
            managed=["AmazonEKSClusterPolicy", *(_AUTO_POLICIES if args.is_auto else [])],
            policies=args.policies,
            statements=None if key_arn is None else [{"Effect": "Allow", "Action": _KEY_ACTIONS, "Resource": key_arn}],
            permissions_boundary=args.permissions_boundary,
            tags=args.tags,
        )

    def _key_arn(self) -> pulumi.Input[str] | None:
        settings = self._args.encryption
        if not (settings and settings.enabled):
            return None
        if self._given_key is not None:
            return self._given_key
        key = aws.kms.Key(
            self._prefix,
            description=key_description(self._prefix),
            enable_key_rotation=True,
            tags=self._args.tags,
            opts=self._guard.holding(child_of(self)),
        )
        self._guard.held.append(key)
        return key.arn

    def _log_group(self, cluster_name: pulumi.Input[str], ignore_changes: list[str]) -> list[pulumi.Resource]:
        logs = self._args.logs
        if not (logs and logs.enabled) or self._args.adopt:
            return []
        group = aws.cloudwatch.LogGroup(
            self._prefix,
            name=pulumi.Output.concat("/aws/eks/", cluster_name, "/cluster"),
            retention_in_days=logs.retention_days,
            kms_key_id=logs.kms_key_arn,
            tags=self._args.tags,
            # Another `cluster_name` would delete the logs before the cluster's turn comes.
            opts=pulumi.ResourceOptions(parent=self, depends_on=[self._guard.gate], ignore_changes=ignore_changes),
        )
        return [group]

    def _auto_mode(self) -> tuple[dict[str, Any], Sequence[pulumi.Resource]]:
        """The cluster's inputs for Auto Mode, and what it must then wait for."""
        args, settings = self._args, self._args.auto_mode
        if settings is None:
            return {}, []
        storage = {"storage_config": {"block_storage": {"enabled": settings.enabled}}}
        if not settings.enabled:
            return {"compute_config": {"enabled": False}, **storage}, []
        if settings.node_role_arn is not None:
            role = Role.existing(settings.node_role_arn)
        elif args.adopt and not settings.node_pools:
            return {"compute_config": {"enabled": True}, **storage}, []  # Its node classes name roles of their own.
        else:
            role = make_role(
                f"{self._prefix}-auto-node",
                self,
                trust=trust_service("ec2.amazonaws.com"),
                managed=_AUTO_NODE_POLICIES,
                permissions_boundary=args.permissions_boundary,
                tags=args.tags,
            )
        self.auto_node_role = role
        # EKS takes a role only for its built-in pools.
        built_in = {"node_pools": list(settings.node_pools), "node_role_arn": role.arn} if settings.node_pools else {}
        compute = {"enabled": True, **built_in}
        # The cluster starts these nodes itself, but only for a pod. So the API gate, if any, can wait for the routes.
        routes = () if args.endpoint.reachable else self.network.egress
        return {"compute_config": compute, **storage}, [*role.grants, *routes]

    def _auto_node_access(self, access: ClusterAccess) -> list[Gate]:
        if not (self.auto_node_role and self._args.has_own_auto_pools):
            return []
        gate = Gate(
            f"{self._prefix}-auto-node-access",
            kind=AutoNodeAccessStep,
            condition={"roleArn": self.auto_node_role.arn},
            access=access.data,
            timeout=self._args.gate_timeout,
            opts=child_of(self),
        )
        return [gate]

    def _api_gate(self, access: ClusterAccess, grants: Sequence[pulumi.CustomResource], version: Gate) -> Gate:
        endpoint = self._args.endpoint
        return ApiGate(
            f"{self._prefix}-api",
            cluster=access,
            timeout=self._args.gate_timeout,
            triggers=[self.cluster.version, endpoint.public, endpoint.allow or [], [grant.id for grant in grants]],
            # Also on destroy: the deployer's grant must outlive everything that it has to delete.
            opts=child_of(self, version, *grants, *(self.network.egress if self._args.is_auto else ())),
        )

    def _interfaces_gate(self) -> Gate:
        return Gate(
            f"{self._prefix}-interfaces",
            kind=InterfacesCleanup,
            condition={"cluster": self.cluster.endpoint, "holds": ["network interfaces"]},
            access=self.access.data,
            timeout=self._args.gate_timeout,
            opts=child_of(self),
        )
