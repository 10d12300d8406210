"""KMS keys."""

from firstup_sandbox.plugins.aws.resource import Resource, capitalise, uncapitalise
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.values import Properties, pick


class Key(Resource):
    type, service = "aws:kms/key:Key", "kms"
    replaced_on = ("keyUsage", "customerMasterKeySpec", "multiRegion")
    computed = ("arn", "keyId", "description")
    defaults = {"enableKeyRotation": False, "deletionWindowInDays": 30}

    def create(self) -> str:
        given = capitalise(pick(self.inputs, "description", "policy", *self.replaced_on))
        return str(self.api.create_key(**given, Tags=_tag_list(self.tags))["KeyMetadata"]["KeyId"])

    def finish_create(self) -> None:
        switch = self.api.enable_key_rotation if self.inputs["enableKeyRotation"] else self.api.disable_key_rotation
        switch(KeyId=self.id)

    def update(self) -> None:
        self.finish_create()
        if "description" in self.inputs:
            self.api.update_key_description(KeyId=self.id, Description=self.inputs["description"])
        if "policy" in self.inputs:
            self.api.put_key_policy(KeyId=self.id, PolicyName="default", Policy=self.inputs["policy"])

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            self.api.untag_resource(KeyId=self.id, TagKeys=removed)
        if added:
            self.api.tag_resource(KeyId=self.id, Tags=_tag_list(added))

    def observe(self) -> Properties | None:
        key = self.api.describe_key(KeyId=self.id)["KeyMetadata"]
        if key["KeyState"] == "PendingDeletion":
            return None
        rotates = self.api.get_key_rotation_status(KeyId=self.id)["KeyRotationEnabled"]
        return {**uncapitalise(key, *self.computed), "enableKeyRotation": rotates}

    def delete(self) -> None:
        self.api.schedule_key_deletion(KeyId=self.id, PendingWindowInDays=self.inputs["deletionWindowInDays"])


def get_key(session: Session, arguments: Properties) -> Properties:
    """By its ID, its ARN or an alias."""
    key = session.client("kms", arguments.get("region")).describe_key(KeyId=arguments["keyId"])["KeyMetadata"]
    return {"id": key["KeyId"], **uncapitalise(key, "arn", "description", "enabled", "keyState")}


def _tag_list(tags: dict[str, str]) -> list[Properties]:
    return [{"TagKey": key, "TagValue": value} for key, value in tags.items()]
