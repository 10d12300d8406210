"""Roles, policies and OIDC providers."""

import json
from typing import Any, ClassVar

from firstup_sandbox.plugins.aws.resource import Resource, capitalise, tag_list, timestamp, uncapitalise
from firstup_sandbox.plugins.values import Properties, pick


def _document(policy: Any) -> str:
    return policy if isinstance(policy, str) else json.dumps(policy)


class IamResource(Resource):
    service = "iam"
    noun: ClassVar[str]
    id_parameter: ClassVar[str]

    @property
    def key(self) -> Properties:
        return {self.id_parameter: self.id}

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            getattr(self.api, f"untag_{self.noun}")(**self.key, TagKeys=removed)
        if added:
            getattr(self.api, f"tag_{self.noun}")(**self.key, Tags=tag_list(added))


class Role(IamResource):
    type, noun, id_parameter, named_by = "aws:iam/role:Role", "role", "RoleName", "name"
    replaced_on = ("name", "namePrefix", "path")
    computed = ("arn", "uniqueId", "createDate")
    defaults = {"path": "/", "maxSessionDuration": 3600}

    def create(self) -> str:
        self.api.create_role(
            RoleName=self.inputs["name"],
            AssumeRolePolicyDocument=_document(self.inputs["assumeRolePolicy"]),
            Tags=tag_list(self.tags),
            **capitalise(pick(self.inputs, "path", "description", "maxSessionDuration", "permissionsBoundary")),
        )
        return str(self.inputs["name"])

    def finish_create(self) -> None:
        self._set_policies(self.inputs.get("managedPolicyArns", []))

    def update(self) -> None:
        self.api.update_assume_role_policy(**self.key, PolicyDocument=_document(self.inputs["assumeRolePolicy"]))
        self.api.update_role(**self.key, **capitalise(pick(self.inputs, "description", "maxSessionDuration")))
        if boundary := self.inputs.get("permissionsBoundary"):
            self.api.put_role_permissions_boundary(**self.key, PermissionsBoundary=boundary)
        elif self.changed("permissionsBoundary"):
            self.api.delete_role_permissions_boundary(**self.key)
        self.finish_create()

    def observe(self) -> Properties:
        role = self.api.get_role(**self.key)["Role"]
        named = {"name": role["RoleName"], "uniqueId": role["RoleId"], "createDate": timestamp(role["CreateDate"])}
        return named | uncapitalise(role, "arn", "path")

    def delete(self) -> None:
        if self.inputs.get("forceDetachPolicies"):
            attached = self.api.list_attached_role_policies(**self.key)["AttachedPolicies"]
            self.old["managedPolicyArns"] = [policy["PolicyArn"] for policy in attached]
        self._set_policies([])
        self.api.delete_role(**self.key)

    def _set_policies(self, wanted: list[str]) -> None:
        old = self.old.get("managedPolicyArns", [])
        for arn in set(old) - set(wanted):
            self.api.detach_role_policy(**self.key, PolicyArn=arn)
        for arn in set(wanted) - set(old):
            self.api.attach_role_policy(**self.key, PolicyArn=arn)


class RolePolicy(IamResource):
    type, named_by = "aws:iam/rolePolicy:RolePolicy", "name"
    replaced_on = ("name", "namePrefix", "role")
    has_tags = False

    @property
    def key(self) -> Properties:
        return dict(zip(("RoleName", "PolicyName"), self.id.split(":"), strict=True))

    def create(self) -> str:
        self.id = f"{self.inputs['role']}:{self.inputs['name']}"
        self.update()
        return self.id

    def update(self) -> None:
        self.api.put_role_policy(**self.key, PolicyDocument=_document(self.inputs["policy"]))

    def observe(self) -> Properties:
        found = self.api.get_role_policy(**self.key)
        return {"role": found["RoleName"], "name": found["PolicyName"]}

    def delete(self) -> None:
        self.api.delete_role_policy(**self.key)


class RolePolicyAttachment(IamResource):
    type = "aws:iam/rolePolicyAttachment:RolePolicyAttachment"
    replaced_on = ("role", "policyArn")
    deletes_first = True
    has_tags = False

    @property
    def key(self) -> Properties:
        return dict(zip(("RoleName", "PolicyArn"), self.id.split("/", 1), strict=True))

    def create(self) -> str:
        self.id = f"{self.inputs['role']}/{self.inputs['policyArn']}"
        self.api.attach_role_policy(**self.key)
        return self.id

    def observe(self) -> Properties | None:
        role, arn = self.key.values()
        attached = self.api.list_attached_role_policies(RoleName=role)["AttachedPolicies"]
        return {"role": role, "policyArn": arn} if any(each["PolicyArn"] == arn for each in attached) else None

    def delete(self) -> None:
        self.api.detach_role_policy(**self.key)


class Policy(IamResource):
    type, noun, id_parameter, named_by = "aws:iam/policy:Policy", "policy", "PolicyArn", "name"
    replaced_on = ("name", "namePrefix", "path", "description")
    computed = ("arn", "policyId")
    defaults = {"path": "/"}

    def create(self) -> str:
        reply = self.api.create_policy(
            PolicyName=self.inputs["name"],
            PolicyDocument=_document(self.inputs["policy"]),
            Tags=tag_list(self.tags),
            **capitalise(pick(self.inputs, "path", "description")),
        )
        return str(reply["Policy"]["Arn"])

    def update(self) -> None:
        if self.changed("policy"):
            old = self.api.get_policy(**self.key)["Policy"]["DefaultVersionId"]
            self.api.create_policy_version(
                **self.key, PolicyDocument=_document(self.inputs["policy"]), SetAsDefault=True
            )
            self.api.delete_policy_version(**self.key, VersionId=old)

    def observe(self) -> Properties:
        policy = self.api.get_policy(**self.key)["Policy"]
        return {"name": policy["PolicyName"], **uncapitalise(policy, "arn", "policyId", "path")}

    def delete(self) -> None:
        self.api.delete_policy(**self.key)


class InstanceProfile(IamResource):
    type, named_by = "aws:iam/instanceProfile:InstanceProfile", "name"
    noun, id_parameter = "instance_profile", "InstanceProfileName"
    replaced_on = ("name", "namePrefix", "path")
    computed = ("arn", "uniqueId")
    defaults = {"path": "/"}

    def create(self) -> str:
        self.api.create_instance_profile(
            InstanceProfileName=self.inputs["name"], Path=self.inputs["path"], Tags=tag_list(self.tags)
        )
        return str(self.inputs["name"])

    def finish_create(self) -> None:
        if role := self.inputs.get("role"):
            self.api.add_role_to_instance_profile(**self.key, RoleName=role)

    def update(self) -> None:
        if self.changed("role"):
            self._empty()
            self.finish_create()

    def observe(self) -> Properties:
        profile = self.api.get_instance_profile(**self.key)["InstanceProfile"]
        return {"name": self.id, "arn": profile["Arn"], "uniqueId": profile["InstanceProfileId"]}

    def delete(self) -> None:
        self._empty()
        self.api.delete_instance_profile(**self.key)

    def _empty(self) -> None:
        for role in self.api.get_instance_profile(**self.key)["InstanceProfile"]["Roles"]:
            self.api.remove_role_from_instance_profile(**self.key, RoleName=role["RoleName"])


class OpenIdConnectProvider(IamResource):
    type = "aws:iam/openIdConnectProvider:OpenIdConnectProvider"
    noun, id_parameter = "open_id_connect_provider", "OpenIDConnectProviderArn"
    replaced_on = ("url",)
    computed = ("arn", "thumbprintLists")

    def create(self) -> str:
        reply = self.api.create_open_id_connect_provider(
            Url=self.inputs["url"],
            ClientIDList=self.inputs["clientIdLists"],
            ThumbprintList=self.inputs.get("thumbprintLists") or ["0" * 40],
            Tags=tag_list(self.tags),
        )
        return str(reply[self.id_parameter])

    def update(self) -> None:
        if thumbprints := self.inputs.get("thumbprintLists"):
            self.api.update_open_id_connect_provider_thumbprint(**self.key, ThumbprintList=thumbprints)

    def observe(self) -> Properties:
        return {"arn": self.id, "thumbprintLists": self.api.get_open_id_connect_provider(**self.key)["ThumbprintList"]}

    def delete(self) -> None:
        self.api.delete_open_id_connect_provider(**self.key)
