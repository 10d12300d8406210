"""Who may use a cluster, and which pods get a role. None of these waits for its effect, as on AWS."""

from firstup_sandbox.plugins.aws.eks import EksResource
from firstup_sandbox.plugins.aws.resource import timestamp
from firstup_sandbox.plugins.values import Properties, pick


class AccessEntry(EksResource):
    type, id_parts, arn_output = "aws:eks/accessEntry:AccessEntry", ("clusterName", "principalArn"), "accessEntryArn"
    replaced_on = ("clusterName", "principalArn", "type")
    computed = ("accessEntryArn", "createdAt", "modifiedAt", "userName", "kubernetesGroups")
    defaults = {"type": "STANDARD"}

    def create(self) -> str:
        self.api.create_access_entry(**pick(self.inputs, *self.replaced_on), **self._identity(), **self.tagging)
        return f"{self.inputs['clusterName']}:{self.inputs['principalArn']}"

    def update(self) -> None:
        self.api.update_access_entry(**self.key, **self._identity())

    def observe(self) -> Properties:
        live = self.api.describe_access_entry(**self.key)["accessEntry"]
        return {
            **pick(live, *self.replaced_on, "accessEntryArn", "kubernetesGroups"),
            **{key: timestamp(live[key]) for key in ("createdAt", "modifiedAt")},
            "userName": live["username"],
        }

    def delete(self) -> None:
        self.api.delete_access_entry(**self.key)

    def _identity(self) -> Properties:
        name = {"username": self.inputs["userName"]} if "userName" in self.inputs else {}
        return pick(self.inputs, "kubernetesGroups") | name


class AccessPolicyAssociation(EksResource):
    type = "aws:eks/accessPolicyAssociation:AccessPolicyAssociation"
    id_parts, id_separator = ("clusterName", "principalArn", "policyArn"), "#"
    replaced_on = (*id_parts, "accessScope")
    computed = ("associatedAt", "modifiedAt")
    has_tags = False

    def create(self) -> str:
        self.api.associate_access_policy(**pick(self.inputs, *self.replaced_on))
        return self.id_separator.join(self.inputs[part] for part in self.id_parts)

    def observe(self) -> Properties | None:
        reply = self.api.list_associated_access_policies(**pick(self.key, "clusterName", "principalArn"))
        for live in reply["associatedAccessPolicies"]:
            if live["policyArn"] == self.key["policyArn"]:
                return self.key | pick(live, "accessScope") | {key: timestamp(live[key]) for key in self.computed}
        return None

    def delete(self) -> None:
        self.api.disassociate_access_policy(**self.key)


class PodIdentityAssociation(EksResource):
    type, arn_output = "aws:eks/podIdentityAssociation:PodIdentityAssociation", "associationArn"
    id_parts, id_separator = ("clusterName", "associationId"), ","
    replaced_on = ("clusterName", "namespace", "serviceAccount")
    computed = ("associationArn", "associationId")
    merges_tags_in_check = False
    _settings = ("roleArn", "disableSessionTags", "targetRoleArn")

    def create(self) -> str:
        given = pick(self.inputs, *self.replaced_on, *self._settings)
        made = self.api.create_pod_identity_association(**given, **self.tagging)["association"]
        return self.id_separator.join(made[part] for part in self.id_parts)

    def update(self) -> None:
        self.api.update_pod_identity_association(**self.key, **pick(self.inputs, *self._settings))

    def observe(self) -> Properties:
        live = self.api.describe_pod_identity_association(**self.key)["association"]
        return pick(live, *self.replaced_on, *self.computed, *self._settings)

    def delete(self) -> None:
        self.api.delete_pod_identity_association(**self.key)
