"""aws.eks.Addon."""

from firstup_sandbox.plugins.aws.eks import SlowEksResource
from firstup_sandbox.plugins.aws.resource import timestamp
from firstup_sandbox.plugins.values import Properties, pick

_SETTINGS = ("addonVersion", "configurationValues", "serviceAccountRoleArn", "podIdentityAssociations")


class Addon(SlowEksResource):
    type, id_parts = "aws:eks/addon:Addon", ("clusterName", "addonName")
    replaced_on = ("clusterName", "addonName", "namespaceConfig")
    computed = ("arn", "createdAt", "modifiedAt", "addonVersion", "configurationValues", "namespaceConfig")
    minutes = (20, 20, 40)

    def create(self) -> str:
        given = pick(self.inputs, *self.replaced_on, *_SETTINGS)
        self.api.create_addon(**given, **self._resolution("resolveConflictsOnCreate"), **self.tagging)
        return f"{self.inputs['clusterName']}:{self.inputs['addonName']}"

    def update(self) -> None:
        if self.changed(*_SETTINGS):
            given = {"podIdentityAssociations": [], **pick(self.inputs, *_SETTINGS)}
            self.finish_update(
                self.api.update_addon(**self.key, **given, **self._resolution("resolveConflictsOnUpdate"))
            )

    def imported(self, live: Properties) -> Properties:
        return pick(live, *self.replaced_on, *_SETTINGS) | {"tags": self.describe()["tags"]}

    def describe(self) -> Properties:
        return dict(self.api.describe_addon(**self.key)["addon"])

    def observe(self) -> Properties:
        live = self.describe()
        return {
            **pick(live, *self.replaced_on, "addonVersion", "configurationValues", "serviceAccountRoleArn"),
            **{key: timestamp(live[key]) for key in ("createdAt", "modifiedAt")},
            "arn": live["addonArn"],
        }

    def delete(self) -> None:
        self.api.delete_addon(**self.key, preserve=self.inputs.get("preserve", False))
        self.wait_until_gone()

    def _resolution(self, key: str) -> Properties:
        return {"resolveConflicts": self.inputs[key]} if key in self.inputs else {}
