"""An AWS role for the user's own pods."""

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import after, child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.addons.workload_identity_args import WorkloadIdentityArgs
from firstup.aws.roles import Role, make_role
from firstup.eks import pod_roles
from firstup.eks.context import EksContext, eks_context_of
from firstup.eks.gates.pod_identity import IRSA_ANNOTATION
from firstup.eks.gates.workload_identity import WorkloadIdentityStep
from firstup.errors import ConfigError
from firstup.gates.resource import Gate
from firstup.spec import known, parse
from firstup.spec.concealed import revealed

if TYPE_CHECKING:
    from firstup.addons.dicts import WorkloadIdentityArgsDict, WorkloadIdentityFields
    from firstup.clusters.existing import ExistingCluster
    from firstup.eks.cluster import EksCluster
    from firstup.eks.control_plane import EksControlPlane


class WorkloadIdentity(pulumi.ComponentResource):
    """An IAM role for the pods of one service account on EKS, with a gate that waits until EKS injects it.

    A pod that EKS admits earlier never gets the role. So give your workload `service_account` and `namespace` from
    this component, or put the component in its `depends_on`.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `WorkloadIdentityArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        cluster: An `EksCluster`, an `EksControlPlane`, an `ExistingCluster` on EKS, your own `aws.eks.Cluster`, or the
            name of a cluster that another stack has made.
        **fields: Keys of `WorkloadIdentityArgs`, which override the same keys in `args`.

    Example:
        ```python
        firstup.WorkloadIdentity(
            "shop", cluster=cluster, namespace="web", service_account="shop", policies=["AmazonS3ReadOnlyAccess"]
        )
        ```
    """

    role: Role
    """The IAM role, whose ARN is `role.arn`. It does not wait for the gate."""
    namespace: pulumi.Output[str]
    """The service account's namespace. A resource that takes this value waits for the gate."""
    service_account: pulumi.Output[str]
    """The service account's name. A resource that takes this value waits for the gate."""
    annotations: pulumi.Output[dict[str, str]]
    """The annotations that a service account of your own making needs. There are none for EKS Pod Identity."""
    ready: list[pulumi.Resource]
    """The resources that show that pods get the role, to use in `depends_on` or `wait_for`."""

    def __init__(
        self,
        name: str,
        args: "WorkloadIdentityArgs | WorkloadIdentityArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: "EksCluster | EksControlPlane | ExistingCluster | aws.eks.Cluster | EksContext | pulumi.Input[str]",
        **fields: "Unpack[WorkloadIdentityFields]",
    ) -> None:
        self._args = args = parse(WorkloadIdentityArgs, args, fields, where=name)
        given: Any = cluster
        is_name = isinstance(cluster, str | pulumi.Output)
        context = cluster if isinstance(cluster, EksContext) else None if is_name else eks_context_of(given, name)
        is_irsa = _uses_irsa(name, args, context)
        super().__init__("firstup:eks:WorkloadIdentity", name, None, guarding_tags(opts))
        if context is None:
            found = aws.eks.Cluster.get(name, given, opts=child_of(self)) if is_name else given
            context = EksContext.of(found, name, self)

        self.role = self._role(name, context, is_irsa=is_irsa)
        self.ready, triggers = list(self.role.grants), []
        if not is_irsa:
            association = pod_roles.associate(name, self, context, self.role, args.namespace, args.service_account)
            self.ready, triggers = [association], [association.id]
        if context.is_reachable:
            gate = Gate(
                f"{name}-injected",
                kind=WorkloadIdentityStep,
                condition=self._condition(context, is_irsa=is_irsa),
                access=context.access.data,
                triggers=triggers,
                timeout=args.timeout or context.gate_timeout,
                opts=pulumi.ResourceOptions(
                    parent=self,
                    # Among those of a whole cluster is the agent that hands out the credentials.
                    depends_on=[*self.ready, *([] if is_name else getattr(cluster, "ready", ()))],
                    deleted_with=context.cloud_resource,
                ),
            )
            self.ready.append(gate)
        self.namespace = after(args.namespace, self.ready)
        self.service_account = after(args.service_account, self.ready)
        annotations: Any = {IRSA_ANNOTATION: self.role.arn} if is_irsa else {}
        self.annotations = after(annotations, self.ready)
        self.register_outputs({"roleArn": self.role.arn})

    def _role(self, name: str, context: EksContext, *, is_irsa: bool) -> Role:
        args = self._args
        # Also for an existing role, which needs the OIDC provider that this makes.
        trust = pod_roles.trust_for(context, args.namespace, args.service_account, is_irsa=is_irsa)
        if args.role_arn is not None:
            return Role.existing(pulumi.Output.all(args.role_arn, trust).apply(lambda both: both[0]))
        return make_role(
            name,
            self,
            trust=trust,
            policies=args.policies,
            statements=args.statements,
            permissions_boundary=context.permissions_boundary,
            tags=context.tags,
        )

    def _condition(self, context: EksContext, *, is_irsa: bool) -> dict[str, Any]:
        args = self._args
        return {
            "account": pulumi.Output.concat(args.namespace, "/", args.service_account),
            "namespace": args.namespace,
            "serviceAccount": args.service_account,
            "createsAccount": args.create_service_account,
            "irsaRole": self.role.arn if is_irsa else None,
            "oidcProvider": context.oidc_provider_arn if is_irsa and not context.makes_oidc_provider else None,
        }


def _uses_irsa(name: str, args: WorkloadIdentityArgs, context: EksContext | None) -> bool:
    namespace = known(revealed(args.namespace))
    selectors = context.fargate_selectors if context else []
    # A namespace that is not known yet may be any.
    labels = [labels for pattern, labels in selectors if namespace is None or fnmatchcase(namespace, pattern)]
    if args.mode == "pod-identity" and namespace and not all(labels):
        raise ConfigError.at(f"{name}.mode", "Fargate runs this namespace's pods, and has no pod identity. Use `irsa`.")
    return args.mode == "irsa" if args.mode else bool(labels)
