"""Whether a node group's settings and its launch template give instances that start."""

import base64
import email
import tomllib
from typing import Any

from botocore.exceptions import ClientError
from moto.ec2.models.instance_types import INSTANCE_TYPES

from firstup_sandbox.aws.calls import AwsError, Json
from firstup_sandbox.aws.eks.model import invalid, minor

BAD_USER_DATA = "User data was not in the"

# The least and the most GiB, the least and the most IOPS, and the most IOPS for each GiB.
_VOLUMES = {
    "gp2": (1, 16384, 0, 0, 0),
    "gp3": (1, 65536, 3000, 80000, 500),
    "io1": (4, 16384, 100, 64000, 50),
    "io2": (4, 65536, 100, 256000, 1000),
}
_AMAZON_LINUX_GIB = 20
_KUBELETS_OWN = (
    *("beta.kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/instance-type"),
    *(f"{group}.kubernetes.io/{key}" for group in ("topology", "failure-domain.beta") for key in ("region", "zone")),
)


def template_data(ec2: Any, group: Json) -> Json:
    if not (template := group.get("launchTemplate")):
        return {}
    try:
        reply = ec2.describe_launch_template_versions(LaunchTemplateId=template["id"], Versions=[template["version"]])
    except ClientError:
        return {}  # EKS goes on with its own copy of a template that has been deleted.
    return dict(reply["LaunchTemplateVersions"][0]["LaunchTemplateData"])


def validate(group: Json, template: Json) -> None:
    """What EKS refuses at once."""
    image = _image(group, template)
    if group.get("updateConfig", {}).get("maxUnavailable", 1) > group["scalingConfig"]["maxSize"]:
        raise invalid("max-unavailable must be within the range 1 and max size of the node group")
    if image.startswith("AL2_") and minor(group["version"]) >= 33:
        raise invalid(f"AMI Type {image} is only supported for kubernetes versions 1.32 or earlier")
    release = group.get("releaseVersion", "")
    if image.startswith("AL2") and release and not release.startswith(f"{group['version']}."):
        raise invalid(f"Requested release version {release} is not valid for kubernetes version {group['version']}.")
    wanted = "arm64" if "ARM" in image else "x86_64"
    for name in group.get("instanceTypes") or filter(None, [template.get("InstanceType")]):
        # A type that moto does not know may be a newer one.
        has = INSTANCE_TYPES.get(name, {}).get("ProcessorInfo", {}).get("SupportedArchitectures", [wanted])
        if image != "CUSTOM" and wanted not in has:
            raise invalid(f"[{name}] is not a valid instance type for requested amiType {image}")
    for mapping in template.get("BlockDeviceMappings", []):
        holds_image = image.startswith("AL2") and mapping.get("DeviceName") == "/dev/xvda"
        if problem := _volume_problem(mapping.get("Ebs", {}), _AMAZON_LINUX_GIB if holds_image else 0):
            raise AwsError(400, "InvalidRequestException", problem)


def start_problem(group: Json, template: Json, cluster: Json) -> str | None:
    """What EKS takes, and then fails on."""
    image, user_data = _image(group, template), base64.b64decode(template.get("UserData", ""))
    if user_data and image.startswith("AL2") and not email.message_from_bytes(user_data).is_multipart():
        return f"{BAD_USER_DATA} MIME multipart format."
    if image.startswith("BOTTLEROCKET") and not _is_toml(user_data):
        return f"{BAD_USER_DATA} TOML format."
    failed = "Instances failed to join the kubernetes cluster"
    names_cluster = cluster["name"].encode() in user_data
    if image == "CUSTOM" and b"NodeConfig" in user_data and not (names_cluster and b"apiServerEndpoint" in user_data):
        return f"{failed}: EKS adds nothing to a custom image's user data, and its NodeConfig lacks `cluster`"
    if unknown := [key for key in group.get("labels", {}) if _stops_the_kubelet(key)]:
        return f"{failed}: the kubelet exits on unknown 'kubernetes.io' or 'k8s.io' labels: {', '.join(unknown)}"
    taints = [(taint["key"], taint["effect"]) for taint in group.get("taints", [])]
    if len(set(taints)) < len(taints):
        return f"{failed}: taints must be unique by key and effect pair"
    return None


def _image(group: Json, template: Json) -> str:
    return "CUSTOM" if "ImageId" in template else str(group["amiType"])


def _volume_problem(volume: Json, image_size: int) -> str | None:
    kind, size = volume.get("VolumeType"), volume.get("VolumeSize")
    if size is not None and size < image_size:
        return f"Volume of size {size}GB is smaller than snapshot, expect size >= {image_size}GB"
    if size is None or kind not in _VOLUMES:
        return None
    smallest, largest, slowest, fastest, per_gib = _VOLUMES[kind]
    iops = volume.get("Iops", 3000 if kind == "gp3" else 0)
    if not smallest <= size <= largest:
        return f"Volume of {size}GiB is outside the range of {kind}: {smallest} to {largest}"
    if not slowest <= iops <= fastest:
        return f"Volume iops of {iops} is outside the range of {kind}: {slowest} to {fastest}"
    if iops > max(size * per_gib, 3000 if kind == "gp3" else 0):
        return f"Iops to volume size ratio of {iops / size:f} is too high; maximum is {per_gib}"
    if kind == "gp3" and (throughput := volume.get("Throughput", 125)) * 4 > iops:
        return f"Throughput (MiBps) to iops ratio of {throughput / iops:f} is too high; maximum is 0.250000"
    return None


def _is_toml(data: bytes) -> bool:
    try:
        tomllib.loads(data.decode())
    except ValueError:
        return False
    return True


def _stops_the_kubelet(label: str) -> bool:
    domain = "." + label.rpartition("/")[0]
    is_allowed = domain.endswith((".kubelet.kubernetes.io", ".node.kubernetes.io")) or label in _KUBELETS_OWN
    return domain.endswith((".kubernetes.io", ".k8s.io")) and not is_allowed
