"""An EKS cluster, firstup's or the user's own, as its pools and add-ons see it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import before_the_end, child_of
from firstup._support.importing import importing
from firstup._support.merge import merged
from firstup.addons.catalog import Data, OnEks
from firstup.addons.context import AddonInstall, Installed, WithManagedAddons
from firstup.addons.custody import Custody
from firstup.addons.workload_identity_args import WorkloadIdentityArgs
from firstup.aws.identity import identity_of
from firstup.aws.roles import partition_of
from firstup.aws.tags import for_iam
from firstup.eks import catalog, karpenter, kubeconfig, managed_addon, pod_roles
from firstup.eks.kubeconfig import KubeconfigArgs
from firstup.errors import ConfigError
from firstup.gates.access import ClusterAccess

Tags = pulumi.Input[Mapping[str, pulumi.Input[str]]]


@dataclass(frozen=True, kw_only=True, eq=False)
class EksContext(WithManagedAddons):
    cluster: aws.eks.Cluster
    shareable_kubeconfig: pulumi.Output[str]
    """Like `kubeconfig`, but never with cloud keys in it."""
    version: pulumi.Input[str]
    """Known in a first preview where the user gave it."""
    node_subnet_ids: pulumi.Output[Any]
    before_pools: Sequence[pulumi.Resource] = ()
    tags: Tags | None = None
    permissions_boundary: pulumi.Input[str] | None = None
    makes_oidc_provider: bool = False
    adopted_name: str | None = None
    """The cluster's name as plain text, which an import needs, if firstup has taken the cluster over."""
    is_ipv6: bool = False
    is_isolated: bool = False
    fargate_selectors: list[tuple[str, Mapping[str, str]]] = field(default_factory=list)
    """The namespace patterns and labels of the profiles that this program has made so far."""

    has_cloud_addons = True

    @classmethod
    def of(
        cls, cluster: aws.eks.Cluster, name: str, parent: pulumi.Resource, settings: KubeconfigArgs | None = None
    ) -> "EksContext":
        chosen, facts = dict(settings or KubeconfigArgs()), _facts(cluster)
        owner = pulumi.Output.all(identity_of(cluster), facts).apply(
            lambda both: {**both[0], "region": both[1]["region"]}
        )
        user = pulumi.Output.all(owner, chosen).apply(lambda both: kubeconfig.kubernetes_user(*both))

        def config(*, with_keys: bool) -> pulumi.Output[str]:
            parts = pulumi.Output.all(facts, user, chosen)
            return pulumi.Output.secret(parts.apply(lambda all_: kubeconfig.render(*all_, with_keys=with_keys)))

        stored = {
            "server": cluster.endpoint,
            "authority": facts["authority"],
            "cluster": cluster.name,
            "account": facts["account"],
            "vpc": cluster.vpc_config.vpc_id,
            "owner": owner,
            "user": user,
        }
        return cls(
            name=name,
            parent=parent,
            cluster=cluster,
            cloud_resource=cluster,
            access=ClusterAccess(pulumi.Output.secret({"eks": stored})),
            kubeconfig=config(with_keys=True),
            shareable_kubeconfig=config(with_keys=False),
            # Unlike the ARN, it changes if the cluster is replaced under the same name.
            identifier=cluster.endpoint,
            addon_support=catalog.addon_support(),
            triggers=[cluster.version],
            version=cluster.version,
            node_subnet_ids=cluster.vpc_config.subnet_ids,
        )

    @functools.cached_property
    def oidc_provider_arn(self) -> pulumi.Output[str]:
        """Made on first use for firstup's own cluster. Another's must have one already, since IAM allows only one."""
        issuer = self.cluster.identities[0].oidcs[0].issuer
        if self.makes_oidc_provider:
            audiences = ["sts.amazonaws.com"]
            opts = child_of(self.parent)
            return aws.iam.OpenIdConnectProvider(
                self.name, url=issuer, client_id_lists=audiences, tags=for_iam(self.tags, self.name), opts=opts
            ).arn
        return pulumi.Output.all(_facts(self.cluster), issuer).apply(
            lambda both: (
                "arn:{partition}:iam::{account}:oidc-provider/".format(**both[0]) + both[1].removeprefix("https://")
            )
        )

    @functools.cached_property
    def _partition(self) -> pulumi.Output[str]:
        """Unlike the cluster's ARN, a first preview knows it."""
        return partition_of(self.parent)

    def as_seen_by(self, install: AddonInstall, made: Data | None = None) -> OnEks:
        facts = _facts(self.cluster)
        return OnEks(
            name=self.cluster.name,
            partition=self._partition,
            region=facts["region"],
            account=facts["account"],
            endpoint=self.cluster.endpoint,
            vpc_id=self.cluster.vpc_config.vpc_id,
            version=self.version,
            is_isolated=self.is_isolated,
            node_source=install.node_source,
            warn=lambda message: pulumi.log.warn(message, install.parent),
            made=made or {},
        )

    def require_adopted_name(self, part: str) -> str:
        if self.adopted_name is None:
            raise ConfigError.at(f"{part}.adopt", "needs a cluster that has `adopt: true`. Remove it.")
        return self.adopted_name

    def tags_with(self, own: Tags | None) -> pulumi.Output[dict[str, str]]:
        return pulumi.Output.all(self.tags or {}, own or {}).apply(lambda both: {**both[0], **both[1]})

    def chart_values(self, install: AddonInstall) -> Data:
        addon = install.addon
        values_for = None if addon.args.adopt else addon.entry.eks_values
        return values_for(addon, self.as_seen_by(install)) if values_for else {}

    def prepare_cloud(self, install: AddonInstall) -> Installed:
        addon = install.addon
        if self.is_isolated and addon.is_known_chart and not addon.args.values:
            fix = "Name copies in your own ECR registry under its `values`."
            pulumi.log.warn(f"Without NAT, the nodes cannot pull the images of {addon.name}. {fix}", install.parent)
        own = karpenter.prepare(install, self) if addon.entry.starts_nodes else Installed()
        role = pod_roles.grant(install, self, own.made) if addon.identity else Installed()
        return replace(
            own,
            resources=[*own.resources, *role.resources],
            values=merged([own.values, role.values]),
            made={**own.made, "region": _facts(self.cluster)["region"]},
        )

    def add_workload_identity(self, name: str, args: WorkloadIdentityArgs, opts: pulumi.ResourceOptions) -> Any:
        with importing():
            from firstup.eks.workload_identity import WorkloadIdentity

        return WorkloadIdentity(name, args, opts, cluster=self)

    def managed_version(self, install: AddonInstall) -> pulumi.Input[str]:
        return managed_addon.version(install, self)

    def install_managed(
        self, install: AddonInstall, custody: Custody, identity: Installed, wait_for: Sequence[pulumi.Resource]
    ) -> Installed:
        return managed_addon.create(install, self, custody, identity, wait_for)

    def watch_managed(self, install: AddonInstall, custody: Custody) -> None:
        if (install.addon.form, install.addon.owner) != ("managed", "firstup"):
            before_the_end(managed_addon.keep_until_let_go(install, self, custody))


class ForeignEks:
    addon_support = catalog.addon_support()
    of = EksContext.of

    def named(
        self, cluster_name: pulumi.Input[str], name: str, parent: pulumi.Resource
    ) -> tuple[EksContext, pulumi.Output[str]]:
        kubeconfig.require_command(KubeconfigArgs(), name)
        context = EksContext.of(aws.eks.Cluster.get(name, cluster_name, opts=child_of(parent)), name, parent)
        # It is only read, and lives on when the stack lets go of it.
        return replace(context, cloud_resource=None), context.shareable_kubeconfig


def eks_access(cluster: aws.eks.Cluster) -> ClusterAccess:
    """Let gates reach your own `aws.eks.Cluster`.

    The gates authenticate as the cluster's AWS provider, and need no `aws` command.

    Args:
        cluster: The AWS provider's cluster resource.

    Example:
        ```python
        own = aws.eks.Cluster.get("shared", "shared")
        firstup.NodesGate("nodes", cluster=firstup.eks_access(own), count=2)
        ```
    """
    return EksContext.of(cluster, cluster.pulumi_resource_name, cluster).access


def eks_context_of(cluster: pulumi.Resource, name: str) -> EksContext | None:
    """The context of a firstup cluster or control plane; None for a plain `aws.eks.Cluster`, which has none yet."""
    if isinstance(cluster, aws.eks.Cluster):
        return None
    if not isinstance(context := getattr(cluster, "context", None), EksContext):
        raise ConfigError.at(f"{name}.cluster", "must be an EksCluster, an EksControlPlane or an aws.eks.Cluster.")
    return context


def _facts(cluster: aws.eks.Cluster) -> pulumi.Output[dict[str, str]]:
    def spread(known: dict[str, str]) -> dict[str, str]:
        _, partition, _, region, account, _ = known["arn"].split(":", 5)
        return {**known, "partition": partition, "region": region, "account": account}

    authority = cluster.certificate_authority.data
    return pulumi.Output.all(name=cluster.name, arn=cluster.arn, endpoint=cluster.endpoint, authority=authority).apply(
        spread
    )
