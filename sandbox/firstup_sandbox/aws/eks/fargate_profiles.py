"""The life of a Fargate profile."""

from fnmatch import fnmatchcase

from firstup_sandbox.aws.calls import AwsError, Json
from firstup_sandbox.aws.eks import prerequisites
from firstup_sandbox.aws.eks.model import Call, Cluster, Record, find, invalid, require_new
from firstup_sandbox.core import delays

PROFILE_LABEL = "eks.amazonaws.com/fargate-profile"
_MAX_SELECTORS = 5
_MAX_NAME_LENGTH = 100


def create_fargate_profile(call: Call) -> Json:
    cluster, name = call.running_cluster, call["fargateProfileName"]
    require_new(cluster.fargate_profiles, "Fargate profile", name)
    if name.startswith("eks-") or len(name) > _MAX_NAME_LENGTH:
        raise invalid(f"A Fargate profile's name has up to {_MAX_NAME_LENGTH} characters, and no prefix 'eks-'.")
    _require_all_idle(cluster)
    prerequisites.require_role(cluster.client("iam"), call["podExecutionRoleArn"], "eks-fargate-pods.amazonaws.com")
    if not 1 <= len(call.get("selectors", [])) <= _MAX_SELECTORS:
        raise invalid(f"A Fargate profile takes 1 to {_MAX_SELECTORS} selectors.")
    subnet_ids = call.get("subnets") or cluster.description["resourcesVpcConfig"]["subnetIds"]
    for subnet in prerequisites.require_subnets(cluster.client("ec2"), subnet_ids):
        if prerequisites.is_public(cluster, subnet):
            raise invalid(f"Subnet {subnet['SubnetId']} provided in Fargate Profile is not a private subnet")
    description = {
        **call.given("fargateProfileName", "podExecutionRoleArn", "selectors"),
        **cluster.describe_child("fargateProfileArn", "fargateprofile", name, call.parameters),
        "subnets": subnet_ids,
        "status": "CREATING",
    }
    del description["modifiedAt"]  # A profile never changes.
    profile = Record(world=call.world, subject=f"eks/fargateprofile/{cluster.name}/{name}", description=description)
    cluster.fargate_profiles[name] = profile
    profile.begin("CREATING", delays.FARGATE_PROFILE, lambda: profile.become("ACTIVE"))
    return {"fargateProfile": description}


def describe_fargate_profile(call: Call) -> Json:
    return {"fargateProfile": _profile(call).description}


def list_fargate_profiles(call: Call) -> Json:
    return {"fargateProfileNames": sorted(call.cluster.fargate_profiles)}


def delete_fargate_profile(call: Call) -> Json:
    cluster, profile, name = call.cluster, _profile(call), call["fargateProfileName"]

    def finish() -> None:
        admin = cluster.control_plane.admin
        for pod in admin.request("GET", f"/api/v1/pods?labelSelector={PROFILE_LABEL}={name}")["items"]:
            admin.delete(admin.path_of({**pod, "apiVersion": "v1", "kind": "Pod"}))
        profile.become("DELETED")
        del cluster.fargate_profiles[name]

    if not profile.is_going:
        _require_all_idle(cluster)
        profile.begin("DELETING", delays.FARGATE_PROFILE, finish)
    return {"fargateProfile": profile.description}


def matching(cluster: Cluster, namespace: str, labels: dict[str, str]) -> str | None:
    """The active profile that takes such a pod."""
    for name, profile in sorted(cluster.fargate_profiles.items()):
        for selector in profile.description["selectors"] if profile.status == "ACTIVE" else ():
            if fnmatchcase(namespace, selector.get("namespace", "")) and all(
                any(fnmatchcase(key, wanted_key) and fnmatchcase(value, wanted) for key, value in labels.items())
                for wanted_key, wanted in selector.get("labels", {}).items()
            ):
                return name
    return None


def _profile(call: Call) -> Record:
    return find(call.cluster.fargate_profiles, "Fargate profile", call["fargateProfileName"])


def _require_all_idle(cluster: Cluster) -> None:
    for name, profile in list(cluster.fargate_profiles.items()):
        if profile.status in ("CREATING", "DELETING"):
            message = f"Cannot change Fargate profiles while the profile {name} is in status {profile.status}."
            raise AwsError(409, "ResourceInUseException", message)
