"""The resources of an EKS managed add-on."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import pulumi
import pulumi_aws as aws

from firstup.addons.custody import Custody
from firstup.addons.install import fingerprint
from firstup.addons.site import Job, Made
from firstup.edges import child_of
from firstup.gates.resource import Gate
from firstup.kube.objects import with_integers

if TYPE_CHECKING:
    from firstup.eks.site import EksSite

IRSA_ANNOTATION = "eks.amazonaws.com/role-arn"


def version(job: Job, site: "EksSite") -> pulumi.Input[str]:
    """Unless pinned, AWS's default for the cluster's version: EKS itself never upgrades an add-on."""
    if job.recipe.args.version is not None:
        return job.recipe.args.version
    return aws.eks.get_addon_version_output(
        addon_name=job.recipe.name, kubernetes_version=site.version, opts=pulumi.InvokeOptions(parent=job.parent)
    ).version


def install(job: Job, site: "EksSite", custody: Custody, identity: Made, wait_for: Sequence[pulumi.Resource]) -> Made:
    recipe = job.recipe
    values = recipe.values(site.chart_values(job))
    text = pulumi.Output.from_input(values).apply(lambda known: json.dumps(with_integers(known), sort_keys=True))
    role_arn = identity.values.get("serviceAccount", {}).get("annotations", {}).get(IRSA_ANNOTATION)
    opts = child_of(job.parent, *wait_for)
    if recipe.owner == "bootstrap":
        request = {
            "addonVersion": recipe.args.version,
            "configurationValues": text if values else None,
            "serviceAccountRoleArn": role_arn,
        }
        return Made([_install_once(job, site, request, opts)])
    # The provider keeps the old value of either key when it is only left out.
    emptied_values = custody.is_emptied("values", values).apply(lambda is_emptied: "{}" if is_emptied else None)
    place = {"namespace": recipe.namespace}
    emptied_place = custody.is_emptied("namespace", None).apply(lambda is_emptied: place if is_emptied else None)
    addon = aws.eks.Addon(
        job.name,
        cluster_name=site.cluster.name,
        addon_name=recipe.name,
        addon_version=version(job, site),
        configuration_values=text if values else emptied_values,
        namespace_config=cast(Any, place if recipe.args.namespace else emptied_place),
        service_account_role_arn=role_arn,
        resolve_conflicts_on_create="OVERWRITE",
        resolve_conflicts_on_update="OVERWRITE",
        # On a hand-over the custody gate deletes it first, with `preserve`.
        preserve=False,
        tags=site.tags,
        # EKS allows one add-on of a name.
        opts=opts.merge(pulumi.ResourceOptions(delete_before_replace=True)),
    )
    return Made([addon], [addon.created_at, addon.addon_version, fingerprint(values)])


async def keep_until_let_go(job: Job, site: "EksSite", custody: Custody) -> None:
    """If the custody gate has not had EKS let go of the add-on, the provider's delete would take its pods."""
    if not await custody.has_run():
        # The engine skips this as it did the gate, and so keeps whatever the state has under this name.
        opts = child_of(job.parent, custody.gate)
        aws.eks.Addon(job.name, cluster_name=site.cluster.name, addon_name=job.recipe.name, opts=opts)
    elif name := (await custody.stored() or {}).get("managed"):
        # `--target` has left the gate out. A read gives the resource up, and the gate's next update finishes the job.
        aws.eks.Addon.get(job.name, pulumi.Output.concat(site.cluster.name, ":", name), opts=child_of(job.parent))


def _install_once(job: Job, site: "EksSite", request: dict[str, Any], opts: pulumi.ResourceOptions) -> Gate:
    workloads = [
        f"/apis/apps/v1/namespaces/{check.namespace or job.recipe.namespace}/{found[0].lower()}s/{found[1]}"
        for check in job.recipe.checks
        if (found := check.workload)
    ]
    return Gate(
        f"{job.name}-install",
        kind="eks-addon-once",
        condition={"cluster": site.identifier, "addon": job.recipe.name, "workloads": workloads},
        access=site.access.carrying(request={key: value for key, value in request.items() if value is not None}),
        timeout=job.timeout,
        opts=opts,
    )
