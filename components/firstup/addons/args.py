"""The description of an add-on."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import AfterValidator, Field, model_validator

from firstup.addons.manifests import Manifests
from firstup.gates.condition import ConditionArgs
from firstup.gates.crd import CrdName
from firstup.gates.field import FieldArgs
from firstup.gates.webhook import Sample
from firstup.gates.workload import WorkloadKind
from firstup.kube.images import Image
from firstup.kube.objects import Ref
from firstup.spec import Args, Input, Invalid, Switch
from firstup.spec.iam import Policies, RoleArn, Statement
from firstup.spec.scheduling import LabelKey, LabelValue, TolerationArgs
from firstup.spec.values import AnyCase, Duration, NamespaceName, ObjectName, Version, Word, matching

if TYPE_CHECKING:
    from firstup.addons.dicts import (
        AddonArgsDict,
        ChartArgsDict,
        IdentityArgsDict,
        ReadyArgsDict,
        RootApplicationArgsDict,
    )

Form = Literal["managed", "helm", "manifests"]
Owner = Literal["firstup", "bootstrap", "external"]
Phase = Literal["before-nodes", "after-nodes"]
Role = Literal["cni", "kube-proxy", "dns", "balancers"]

AddonName = Annotated[
    str, matching(r"[a-z0-9]([a-z0-9_-]{0,98}[a-z0-9])?", "an add-on's name: lower-case letters, digits, - and _")
]
Specs = dict[ObjectName, dict[str, Any] | bool | None]
AwsNames = Annotated[
    list[Annotated[str, matching(r"[\w/+=.@:*?-]+", "a name or an ARN, like shop/*")]], Field(min_length=1)
]
_WORKLOAD_KEYS: dict[str, WorkloadKind] = {
    "deployment": "Deployment",
    "daemon_set": "DaemonSet",
    "stateful_set": "StatefulSet",
}


class ChartArgs(Args):
    """Where an add-on's Helm chart comes from. The short form is the chart's `oci://` address or its folder.

    Example:
        ```python
        firstup.ChartArgs(name="shop", repository="https://charts.example.com")
        ```
    """

    name: Input[Word] | None = None
    """The chart's name, its `oci://` address or its folder. The default is the add-on's name."""
    repository: Input[Word] | None = None
    """The URL of the chart repository, or the `oci://` address to which `name` is appended."""
    username: Input[str] | None = None
    """The user name with which Helm authenticates to the repository or the registry. It requires `password`."""
    password: Input[str] | None = None
    """The password for `username`. It is encrypted in the state even if you give it as a plain string."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ChartArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"name": shorthand} if isinstance(shorthand, str) else shorthand

    @model_validator(mode="after")
    def _both_credentials(self) -> Self:
        if (self.username is None) != (self.password is None):
            missing = "password" if self.password is None else "username"
            raise Invalid("is required, since Helm signs in only with a username and a password. Add it.", missing)
        return self


class ReadyArgs(Args):
    """One thing that must hold before an add-on counts as ready.

    Set exactly one of `deployment`, `daemon_set`, `stateful_set`, `crd`, `condition`, `field` and `webhook`.

    Example:
        ```python
        firstup.ReadyArgs(deployment="shop", namespace="web")
        ```
    """

    deployment: ObjectName | None = None
    """The name of a Deployment that must have rolled out."""
    daemon_set: ObjectName | None = None
    """The name of a DaemonSet that must have rolled out."""
    stateful_set: ObjectName | None = None
    """The name of a StatefulSet that must have rolled out."""
    crd: CrdName | None = None
    """The full name of a CRD that must be established, like `issuers.cert-manager.io`."""
    condition: ConditionArgs | None = None
    """An object that must show a condition in its `status.conditions`."""
    field: FieldArgs | None = None
    """An object in which a field must have a value."""
    webhook: Sample | None = None
    """A sample object that an admission webhook intercepts. firstup sends the object as a server-side dry run until the
    webhook answers."""
    namespace: ObjectName | None = None
    """The namespace of the workload. The default is the add-on's namespace."""
    allow_zero: bool = False
    """Whether a workload that wants no pods counts as ready."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ReadyArgsDict]) -> None: ...

    @property
    def workload(self) -> tuple[WorkloadKind, str] | None:
        """Its kind and name."""
        return next(((kind, name) for key, kind in _WORKLOAD_KEYS.items() if (name := getattr(self, key))), None)

    @classmethod
    def for_workload(cls, kind: str, name: str, namespace: str, *, allow_zero: bool) -> "ReadyArgs":
        key = next(key for key, known in _WORKLOAD_KEYS.items() if known == kind)
        return cls.model_validate({key: name, "namespace": namespace, "allow_zero": allow_zero})

    @classmethod
    def for_job(cls, job: Ref) -> "ReadyArgs":
        subject = {"api_version": "batch/v1", "kind": "Job", "name": job.name, "namespace": job.namespace}
        return cls.model_validate({"condition": {**subject, "type": "Complete"}})

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        subjects = (*_WORKLOAD_KEYS, "crd", "condition", "field", "webhook")
        if len(self.model_fields_set.intersection(subjects)) != 1:
            raise Invalid(f"needs exactly one of: {', '.join(subjects)}. Give each its own list item.")
        return self


class IdentityArgs(Switch):
    """The AWS IAM role of an add-on's pods, on EKS. The short form `false` gives the pods no role.

    Example:
        ```python
        firstup.IdentityArgs(service_account="shop", policies=["AmazonS3ReadOnlyAccess"])
        ```
    """

    mode: Annotated[Literal["pod-identity", "irsa"], AnyCase] | None = None
    """How the pods get the role. The default is EKS Pod Identity, or IRSA for pods on Fargate."""
    service_account: ObjectName | None = None
    """The service account that gets the role. The default is the account that the add-on's `values` name, then the
    usual account of an add-on that firstup knows, then the add-on's name."""
    role_arn: Input[RoleArn] | None = None
    """The ARN of an existing role to use. By default firstup creates a role."""
    policies: Policies | None = None
    """More policies for the role. Each policy is an ARN or the name of an AWS-managed policy. Give a list, or a map
    with keys of your choice if an ARN is an Output."""
    statements: Input[list[Statement]] | None = None
    """IAM policy statements for the role. They replace the statements that firstup has for an add-on that it knows."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[IdentityArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _new_or_existing(self) -> Self:
        if self.role_arn is not None and (self.policies or self.statements):
            raise Invalid(
                "names an existing role, which firstup does not change. Drop it, or the policies.", "role_arn"
            )
        return self


class RootApplicationArgs(Args):
    """The Argo CD Application named `root`, which deploys a folder of a Git repository. The short form is its URL.

    Example:
        ```python
        firstup.RootApplicationArgs(repository="https://git.example.com/shop/deploy.git", path="clusters/shop")
        ```
    """

    repository: Input[Word]
    """The URL of the Git repository. Give Argo CD the credentials of a private one under `values`, not in the URL."""
    path: Input[Annotated[str, matching(r"[^/].*", "a folder from the repository's top, like clusters/shop")]] = "."
    """The folder in the repository that holds the manifests, which are usually more Applications."""
    revision: Input[Version] = "HEAD"
    """The branch, tag or commit to deploy."""
    prune: bool = False
    """Whether Argo CD deletes the objects that you remove from the folder."""
    wait: bool = False
    """Whether `pulumi up` waits until the application is synced."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[RootApplicationArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"repository": shorthand} if isinstance(shorthand, str) else shorthand


class AddonArgs(Args):
    """An add-on: what to install in a cluster, when to install it, and who owns it afterwards.

    An add-on that firstup knows by name, such as `cert-manager`, needs none of these keys. Its short form is `true`.

    Example:
        ```python
        firstup.AddonArgs(chart="oci://registry.example.com/charts/shop", version="2.4.0", values={"replicaCount": 2})
        ```
    """

    form: Annotated[Form, AnyCase] | None = None
    """How the add-on is installed. By default the form follows from `chart`, `manifests` or a name that firstup knows.
    On EKS, any other name is an EKS managed add-on."""
    chart: ChartArgs | None = None
    """The Helm chart to install. A chart that firstup knows by name does not need this key."""
    release_name: ObjectName | None = None
    """The name of the Helm release. The default is the add-on's name."""
    manifests: Manifests | None = None
    """The Kubernetes objects to apply. Each item is an object, a YAML string, a file's path, or a pattern like
    `crds/*.yaml`. A single item needs no list."""
    version: Input[Version] | None = None
    """The version of the chart or of the managed add-on. By default a chart stays at the version that was first
    installed, and AWS picks the version of a managed add-on."""
    namespace: NamespaceName | None = None
    """The namespace to install into. An add-on that firstup knows goes to its usual namespace by default. Any other
    chart goes to a namespace with the add-on's name, and manifests go to `default`."""
    values: Input[dict[str, Any]] | None = None
    """The chart's Helm values, or the configuration of a managed add-on."""
    values_files: list[str] | None = None
    """Files of values, as for `helm --values`. A later file overrides an earlier one, and `values` overrides all the
    files."""
    image: Annotated[str, AfterValidator(lambda text: str(Image.parse(text)))] | None = None
    """The container image to run. firstup puts it in canonical form, and sets a chart's `image.repository` and
    `image.tag` from it."""
    tolerations: list[TolerationArgs] | None = None
    """Tolerations that are added to those of the add-on's pods. firstup also uses them to pick the pool that the add-on
    waits for."""
    node_selector: dict[LabelKey, LabelValue] | None = None
    """The node selector of the add-on's pods. firstup also uses it to pick the pool that the add-on waits for."""
    identity: IdentityArgs | None = None
    """The AWS IAM role of the add-on's pods, on EKS. An add-on that firstup knows gets the role that it needs by
    default."""

    phase: Annotated[Phase, AnyCase] | None = None
    """Whether the add-on is installed before or after the nodes. An add-on that firstup knows has its own default. For
    any other, the default is `before-nodes` if it provides `cni` or `kube-proxy`, and otherwise `after-nodes`."""
    needs: tuple[str, ...] = ()
    """The names of the cluster's other add-ons that must be ready before this one is installed."""
    provides: Annotated[Role, AnyCase] | None = None
    """The function that the add-on serves in the cluster, where `balancers` means a load balancer controller. firstup
    then leaves out its default add-on for that function."""
    owns_balancers: bool | None = None
    """Whether the add-on may create a load balancer, in which case it waits for all pools. The default is true only for
    Argo CD, and for an add-on that firstup does not know and that has no `provides`."""
    ready: list[ReadyArgs] | None = None
    """What must hold before the add-on counts as ready. By default firstup uses its own list for an add-on that it
    knows, and otherwise waits for the workloads of the chart or the manifests."""
    timeout: Duration | None = None
    """How long each of the add-on's gates, Helm, and each of the add-on's objects may take. The default is the
    cluster's `gate_timeout`."""

    owner: Annotated[Owner, AnyCase] | None = None
    """Who manages the add-on. With `firstup`, firstup installs, updates and removes it. With `bootstrap`, firstup
    installs it once and then leaves it alone. With `external`, another tool installs it. The default is the cluster's
    `addon_owner`."""
    wait: bool | None = None
    """Whether `pulumi up` waits until the add-on is ready. The default is true, unless you have made its owner
    `external`."""
    adopt: bool = False
    """Whether to take over the EKS managed add-on of this name that the cluster already has."""
    preset: bool | None = None
    """For `argo-cd`, `cluster-autoscaler`, `external-secrets` and `karpenter`: whether the add-on gets firstup's
    namespace, values, gates and AWS resources for that name. The default is true, unless you give `chart`."""

    node_pools: Specs | None = None
    """For `karpenter`: the `spec` of each NodePool by its name, laid over firstup's defaults. There is a pool named
    `default` unless you set that name to `false`."""
    node_classes: Specs | None = None
    """For `karpenter`: the `spec` of each EC2NodeClass by its name. Each key replaces firstup's default for it. There
    is a class named `default` unless you set that name to `false`."""
    node_policies: Policies | None = None
    """For `karpenter`: more policies for the IAM role of its nodes, in the form of a pool's `policies`."""
    root_application: RootApplicationArgs | None = None
    """For `argo-cd`: the application that deploys everything else. It is created after all add-ons."""
    secrets: AwsNames | None = None
    """For `external-secrets` on EKS: the names or ARNs of the Secrets Manager secrets that it may read, which may hold
    `*`. firstup then creates the ClusterSecretStore `aws-secrets-manager`."""
    parameters: AwsNames | None = None
    """For `external-secrets` on EKS: the names or ARNs of the Systems Manager parameters that it may read, which may
    hold `*`. firstup then creates the ClusterSecretStore `aws-parameter-store`."""
    storage_class: bool | None = None
    """For `aws-ebs-csi-driver`: whether a cluster with no default StorageClass gets one of encrypted gp3 volumes. The
    default is true, unless the add-on is adopted or external."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[AddonArgsDict]) -> None: ...

    @property
    def wants_preset(self) -> bool:
        is_users_own = self.chart or self.manifests or self.form not in (None, "helm")
        return not is_users_own if self.preset is None else self.preset

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        word = str(shorthand).lower() if isinstance(shorthand, bool | str) else None
        if word == "false":
            raise Invalid("cannot be false. To leave an add-on out or to another tool, write `owner: external`.")
        return {} if word == "true" else shorthand
