"""Add-ons on an existing cluster, as `plan.json` describes them. See `model.py`."""

import json
from pathlib import Path

import pulumi

import firstup

plan = json.loads(Path("plan.json").read_text())
cluster = firstup.ExistingCluster("shared", kubeconfig=Path("kubeconfig").read_text())


def retain(resource):
    if resource.type_.startswith("kubernetes:"):
        return pulumi.ResourceTransformationResult(
            resource.props, resource.opts.merge(pulumi.ResourceOptions(retain_on_delete=True))
        )
    return None


for name, addon in plan["addons"].items():
    objects = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": one}} for one in addon["holds"]]
    form = {"chart": "./chart", "addon": addon["holds"][0]} if addon["is_chart"] else {"manifests": objects}
    doomed = [firstup.NodesGate("doomed", cluster=cluster, count=9, timeout="1s")] if name == plan["failing"] else []
    firstup.Addon(
        name,
        cluster=cluster,
        namespace=pulumi.get_stack(),
        owner=addon["owner"],
        wait_for=doomed,
        opts=pulumi.ResourceOptions(
            protect=addon["protect"],
            transformations=[retain] if addon["retain"] else [],
            aliases=[pulumi.Alias(name=former) for former in addon["aliases"]],
        ),
        **form,
    )
