"""aws.eks.NodeGroup."""

from firstup_sandbox.plugins.aws.eks import SlowEksResource
from firstup_sandbox.plugins.values import Properties, pick

_FIXED = ("clusterName", "amiType", "capacityType", "diskSize", "instanceTypes")
_ADJUSTABLE = ("scalingConfig", "updateConfig", "nodeRepairConfig")


class NodeGroup(SlowEksResource):
    type, named_by, id_parts = "aws:eks/nodeGroup:NodeGroup", "nodeGroupName", ("clusterName", "nodegroupName")
    replaced_on = (
        *(*_FIXED, "nodeGroupName", "nodeGroupNamePrefix", "nodeRoleArn", "subnetIds", "remoteAccess"),
        *("launchTemplate.id", "launchTemplate.name"),
    )
    computed = ("arn", "status", "resources", "version", "releaseVersion", "updateConfig", *_FIXED[1:])
    minutes = (60, 60, 60)

    def create(self) -> str:
        self.api.create_nodegroup(
            nodegroupName=self.inputs["nodeGroupName"],
            nodeRole=self.inputs["nodeRoleArn"],
            subnets=self.inputs["subnetIds"],
            **pick(
                self.inputs, *_FIXED, *_ADJUSTABLE, "labels", "taints", "launchTemplate", "version", "releaseVersion"
            ),
            **self.tagging,
        )
        return f"{self.inputs['clusterName']}:{self.inputs['nodeGroupName']}"

    def update(self) -> None:
        live = self.describe()
        version = self.inputs.get("version", live["version"])
        if version != live["version"] or self.changed("releaseVersion", "launchTemplate.version"):
            # Like the real provider, it leaves out a release that has not changed.
            given = pick(self.inputs, *filter(self.changed, ["releaseVersion"]), "launchTemplate")
            force = self.inputs.get("forceUpdateVersion", False)
            self.finish_update(self.api.update_nodegroup_version(**self.key, version=version, force=force, **given))
        changes = pick(self.inputs, *filter(self.changed, _ADJUSTABLE))
        if "scalingConfig" in changes:
            self._note_stale_size(live)
        if self.changed("labels"):
            labels = self.inputs.get("labels", {})
            changes["labels"] = {"addOrUpdateLabels": labels, "removeLabels": sorted({*live["labels"]} - {*labels})}
        if self.changed("taints"):
            taints = self.inputs.get("taints", [])
            removed = [taint for taint in live["taints"] if taint not in taints]
            changes["taints"] = {"addOrUpdateTaints": taints, "removeTaints": removed}
        if changes:
            self.finish_update(self.api.update_nodegroup_config(**self.key, **changes))

    def _note_stale_size(self, live: Properties) -> None:
        """The real provider sends the whole scaling config, with a size that the program did not mean to change."""
        sent, now = self.inputs["scalingConfig"]["desiredSize"], live["scalingConfig"]["desiredSize"]
        if sent < now and not self.changed("scalingConfig.desiredSize"):
            reason = f"an edit of its bounds also sent the state's size of {sent}, while it had {now} nodes"
            subject = f"eks/nodegroup/{live['clusterName']}/{live['nodegroupName']}"
            self.session.launch.world.journal.record(subject, "shrunk", hazard="stale-size", reason=reason)

    def imported(self, live: Properties) -> Properties:
        settings = ("nodeGroupName", "nodeRoleArn", "subnetIds", "version", "releaseVersion", "labels", "taints")
        template = pick(live.get("launchTemplate", {}), "id", "version")
        return pick(live, *_FIXED, *_ADJUSTABLE, *settings) | {
            "launchTemplate": template,
            "tags": self.describe()["tags"],
        }

    def describe(self) -> Properties:
        return dict(self.api.describe_nodegroup(**self.key)["nodegroup"])

    def observe(self) -> Properties:
        live = self.describe()
        return {
            **pick(live, *_FIXED, *_ADJUSTABLE, "status", "version", "releaseVersion", "labels", "taints"),
            **pick(live, "launchTemplate"),
            "arn": live["nodegroupArn"],
            "nodeGroupName": live["nodegroupName"],
            "nodeRoleArn": live["nodeRole"],
            "subnetIds": live["subnets"],
            "resources": [{"autoscalingGroups": live["resources"]["autoScalingGroups"]}],
        }

    def delete(self) -> None:
        self.api.delete_nodegroup(**self.key)
        self.wait_until_gone()
