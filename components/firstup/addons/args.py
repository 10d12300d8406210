"""The description of an add-on."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from firstup.addons.manifests import Manifests
from firstup.gates.condition import ConditionArgs
from firstup.gates.crd import CrdName
from firstup.gates.field import FieldArgs
from firstup.gates.webhook import Sample
from firstup.kube.images import Image
from firstup.kube.objects import Ref
from firstup.spec import Args, Input, Invalid, Switch
from firstup.spec.iam import Policies, RoleArn
from firstup.spec.scheduling import LabelKey, LabelValue, TolerationArgs
from firstup.spec.values import AnyCase, Duration, ObjectName, Version, Word, matching

Form = Literal["managed", "helm", "manifests"]
Owner = Literal["firstup", "bootstrap", "external"]
Phase = Literal["before-nodes", "after-nodes"]
Role = Literal["cni", "kube-proxy", "dns", "balancers"]

AddonName = Annotated[
    str, matching(r"[a-z0-9]([a-z0-9_-]{0,98}[a-z0-9])?", "an add-on's name: lower-case letters, digits, - and _")
]
_WORKLOAD_KEYS = {"deployment": "Deployment", "daemon_set": "DaemonSet", "stateful_set": "StatefulSet"}


class ChartArgs(Args):
    """A Helm chart. Short form: its `oci://` address or its folder."""

    name: Input[Word] | None = None
    """By default the add-on's name."""
    repository: Input[Word] | None = None
    """The URL of the chart repository, or the `oci://` address that `name` is added to."""
    username: Input[str] | None = None
    """For a repository or a registry that asks for one."""
    password: Input[str] | None = None
    """Goes with `username`. It is encrypted in the state even if it is given as plain text."""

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
    """One thing to wait for: a workload, a CRD, an object's condition or field, or a webhook's answer."""

    deployment: ObjectName | None = None
    """Its name."""
    daemon_set: ObjectName | None = None
    """Its name."""
    stateful_set: ObjectName | None = None
    """Its name."""
    crd: CrdName | None = None
    """Its full name, like `issuers.cert-manager.io`."""
    condition: ConditionArgs | None = None
    field: FieldArgs | None = None
    webhook: Sample | None = None
    """An object that the webhook intercepts. It is sent as a dry run."""
    namespace: ObjectName | None = None
    """By default the add-on's."""
    allow_zero: bool = False
    """Accept a workload that wants no pods."""

    @property
    def workload(self) -> tuple[str, str] | None:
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
    """The AWS role of an add-on's pods. Short form: `false`, for none."""

    mode: Annotated[Literal["pod-identity", "irsa"], AnyCase] | None = None
    """Pod identity by default; IRSA on Fargate."""
    service_account: ObjectName | None = None
    """By default the one that `values` name, the well-known one, or the add-on's name."""
    role_arn: Input[RoleArn] | None = None
    """An existing role, in place of a new one."""
    policies: Policies | None = None
    """More policies: ARNs, or names of AWS-managed ones."""
    statements: Input[list[dict[str, Any]]] | None = None
    """IAM statements, in place of the built-in ones."""

    @model_validator(mode="after")
    def _new_or_existing(self) -> Self:
        if self.role_arn is not None and (self.policies or self.statements):
            raise Invalid(
                "names an existing role, which firstup does not change. Drop it, or the policies.", "role_arn"
            )
        return self


class AddonArgs(Args):
    """What to install, when, and who owns it. A well-known name needs none of this."""

    form: Annotated[Form, AnyCase] | None = None
    """By default what `chart`, `manifests` or the name implies; on EKS any other name is a managed add-on."""
    chart: ChartArgs | None = None
    release_name: ObjectName | None = None
    """The name of the Helm release. By default the add-on's."""
    manifests: Manifests | None = None
    """Objects, YAML text, files or patterns like `crds/*.yaml`."""
    version: Input[Version] | None = None
    """Of the chart or the managed add-on. By default a chart stays as it was installed, and AWS picks the other."""
    namespace: ObjectName | None = None
    """By default the well-known one; else a chart's own name, or `default` for manifests."""
    values: Input[dict[str, Any]] | None = None
    """Helm values, or a managed add-on's configuration."""
    values_files: list[str] | None = None
    """Files of values, as for `helm --values`. A later one wins over an earlier one, and `values` over all."""
    image: Annotated[str, AfterValidator(lambda text: str(Image.parse(text)))] | None = None
    """Sets a chart's `image.repository` and `image.tag`, in canonical form."""
    tolerations: list[TolerationArgs] | None = None
    """Added to its pods' own, and used to pick the pool that it waits for."""
    node_selector: dict[LabelKey, LabelValue] | None = None
    """Set on its pods, and used to pick the pool that it waits for."""
    identity: IdentityArgs | None = None

    phase: Annotated[Phase, AnyCase] | None = None
    """Known for well-known add-ons; else `after-nodes`."""
    needs: tuple[str, ...] = ()
    """Add-ons that must be ready first."""
    provides: Annotated[Role, AnyCase] | None = None
    """The part that it plays. The default add-on for that part is then left out."""
    owns_balancers: bool | None = None
    """Whether it may make a load balancer. Assumed for unknown add-ons, which then wait for all pools."""
    ready: list[ReadyArgs] | None = None
    """What to wait for, in place of the well-known list or the workloads of the chart or the manifests."""
    timeout: Duration | None = None
    """The deadline of its gates, of Helm, and of each of its objects."""

    owner: Annotated[Owner, AnyCase] | None = None
    """By default the cluster's `addon_owner`."""
    wait: bool | None = None
    """Whether to wait until it is ready. By default yes, unless it is external."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        word = str(shorthand).lower() if isinstance(shorthand, bool | str) else None
        if word == "false":
            raise Invalid("cannot be false. To leave an add-on out or to another tool, write `owner: external`.")
        return {} if word == "true" else shorthand
