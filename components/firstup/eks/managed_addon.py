"""The resources of an EKS managed add-on."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import before_the_end, child_of
from firstup.addons.context import AddonInstall, Installed
from firstup.addons.custody import Custody
from firstup.addons.helm import fingerprint
from firstup.addons.manifests import parse_yaml
from firstup.aws.eks_api import describe_addon
from firstup.aws.preflight import insist
from firstup.eks.addon_values import check_values, with_text_values
from firstup.eks.early_nodes import once_accepted
from firstup.eks.gates.addon_once import AddonOnceStep
from firstup.eks.gates.pod_identity import IRSA_ANNOTATION
from firstup.gates.resource import Gate
from firstup.kube.objects import with_integers

if TYPE_CHECKING:
    from firstup.eks.context import EksContext

# EKS reports none of the first three, and the config describes none of the others.
_KEPT_AS_FOUND = (
    *("preserve", "resolveConflictsOnCreate", "resolveConflictsOnUpdate"),
    *("podIdentityAssociations", "tags", "tagsAll"),
)


def version(install: AddonInstall, context: "EksContext") -> pulumi.Input[str]:
    """Unless pinned, AWS's default for the cluster's version: EKS itself never upgrades an add-on."""
    if install.addon.args.version is not None:
        return install.addon.args.version
    return aws.eks.get_addon_version_output(
        addon_name=install.addon.name,
        kubernetes_version=context.version,
        opts=pulumi.InvokeOptions(parent=install.parent),
    ).version


def create(
    install: AddonInstall,
    context: "EksContext",
    custody: Custody,
    identity: Installed,
    wait_for: Sequence[pulumi.Resource],
) -> Installed:
    addon = install.addon
    values = addon.values(context.chart_values(install))
    text = pulumi.Output.from_input(values).apply(
        lambda known: json.dumps(with_text_values(addon.name, with_integers(known)), sort_keys=True)
    )
    role_arn = identity.values.get("serviceAccount", {}).get("annotations", {}).get(IRSA_ANNOTATION)
    opts = child_of(install.parent, *wait_for)
    if values:
        before_the_end(check_values(install, context.version, text))
    if addon.owner == "bootstrap":
        request = {
            "addonVersion": addon.args.version,
            "configurationValues": text if values else None,
            "serviceAccountRoleArn": role_arn,
        }
        return Installed([_install_once(install, context, request, opts)])
    # The provider keeps the old value of either key when it is only left out.
    emptied_values = custody.is_emptied("values", values).apply(lambda is_emptied: "{}" if is_emptied else None)
    place = {"namespace": addon.namespace}
    emptied_place = custody.is_emptied("namespace", None).apply(lambda is_emptied: place if is_emptied else None)
    if addon.args.adopt:
        text = pulumi.Output.all(context.cluster.name, text).apply(lambda both: _as_eks_has_it(install, *both))
        imported = f"{context.require_adopted_name(install.name)}:{addon.name}"
        opts = opts.merge(pulumi.ResourceOptions(import_=imported, ignore_changes=list(_KEPT_AS_FOUND)))
    managed = aws.eks.Addon(
        install.name,
        cluster_name=context.cluster.name,
        addon_name=addon.name,
        addon_version=version(install, context),
        configuration_values=text if values else emptied_values,
        namespace_config=cast(Any, place if addon.args.namespace else emptied_place),
        service_account_role_arn=role_arn,
        resolve_conflicts_on_create="OVERWRITE",
        resolve_conflicts_on_update="OVERWRITE",
        # On a hand-over the custody gate deletes it first, with `preserve`.
        preserve=False,
        tags=None if addon.args.adopt else context.tags,
        # EKS allows one add-on of a name.
        opts=opts.merge(pulumi.ResourceOptions(delete_before_replace=True)),
    )
    installed = Installed([managed], [managed.created_at, managed.addon_version, fingerprint(values)])
    # A node reads settings such as prefix delegation once, when it starts.
    if addon.phase == "before-nodes" and not (values or identity.resources or addon.args.adopt):
        return replace(installed, accepted=[once_accepted(install, custody, context.cluster, managed, wait_for)])
    return installed


async def _as_eks_has_it(install: AddonInstall, cluster: str, text: str) -> str:
    """The provider compares values as text, so another spelling of the same ones would update the add-on."""
    which = {"clusterName": cluster, "addonName": install.addon.name}
    found = await insist(install.parent, lambda aws: describe_addon(aws, which), install.name)
    live = str((found or {}).get("configurationValues", ""))
    return live if live and read_values(live) == json.loads(text) else text


def read_values(text: str) -> Any:
    """EKS takes JSON or YAML. Raises `ValueError`."""
    return next(iter(parse_yaml(text, "the add-on's configuration")), {})


async def keep_until_let_go(install: AddonInstall, context: "EksContext", custody: Custody) -> None:
    """If the custody gate has not had EKS let go of the add-on, the provider's delete would take its pods."""
    if not await custody.has_run():
        # The engine skips this as it did the gate, and so keeps whatever the state has under this name.
        opts = child_of(install.parent, custody.gate)
        aws.eks.Addon(install.name, cluster_name=context.cluster.name, addon_name=install.addon.name, opts=opts)
    elif name := (await custody.stored() or {}).get("managed"):
        # `--target` has left the gate out. A read gives the resource up, and the gate's next update finishes the job.
        aws.eks.Addon.get(
            install.name, pulumi.Output.concat(context.cluster.name, ":", name), opts=child_of(install.parent)
        )


def _install_once(
    install: AddonInstall, context: "EksContext", request: dict[str, Any], opts: pulumi.ResourceOptions
) -> Gate:
    workloads = [
        f"/apis/apps/v1/namespaces/{check.namespace or install.addon.namespace}/{found[0].lower()}s/{found[1]}"
        for check in install.addon.checks
        if (found := check.workload)
    ]
    return Gate(
        f"{install.name}-install",
        kind=AddonOnceStep,
        condition={"cluster": context.identifier, "addon": install.addon.name, "workloads": workloads},
        access=context.access.carrying(request={key: value for key, value in request.items() if value is not None}),
        timeout=install.timeout,
        opts=opts,
    )
