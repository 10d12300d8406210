"""What Kapsule offers, as recorded replies of its API list it, and the refusal of anything else."""

from collections.abc import Collection, Iterable

from firstup_sandbox.scaleway.model import Json, invalid

TYPES = tuple(
    f"{kind}{size}"
    for kind in ("kapsule", "multicloud")
    for size in ("", "-dedicated-4", "-dedicated-8", "-dedicated-16")
)
_UNTIL_1_33 = ("DRAAdminAccess", "DynamicResourceAllocation", "PodLevelResources")
_FEATURE_GATES = ("HPAScaleToZero", "CPUManagerPolicyAlphaOptions", "ImageVolume", "MutatingAdmissionPolicy")
ADMISSION_PLUGINS = ("AlwaysPullImages", "PodNodeSelector", "PodTolerationRestriction")
KUBELET_ARGS = {
    **dict.fromkeys(("containerLogMaxFiles", "maxPods"), "uint16"),
    **dict.fromkeys(("imageGCHighThresholdPercent", "imageGCLowThresholdPercent"), "uint32"),
    **dict.fromkeys(("maxParallelImagePulls", "registryBurst", "registryPullQPS"), "int32"),
    **dict.fromkeys(("cpuCFSQuota", "enableDebuggingHandlers", "serializeImagePulls"), "bool"),
    **dict.fromkeys(("cpuManagerPolicyOptions", "evictionHard", "evictionMinimumReclaim"), "map[string]string"),
    "containerLogMaxSize": "quantity",
    "cpuCFSQuotaPeriod": "duration",
    "cpuManagerPolicy": "enum:none|static",
}
_TOO_SMALL = ("dev1_s", "play2_pico", "stardust1_s")
_LOCAL_GB = {"dev1_m": 40, "dev1_l": 80, "dev1_xl": 120, "gp1_xs": 150, "gp1_s": 300, "render_s": 400}
_LOCAL_GB |= dict.fromkeys(("gp1_m", "gp1_l", "gp1_xl"), 600)
_PLACEMENT_GROUP_SIZE = 20


def feature_gates(version: str) -> tuple[str, ...]:
    return _FEATURE_GATES + (_UNTIL_1_33 if int(version.split(".")[1]) <= 33 else ())


def check_settings(given: Json, version: str) -> None:
    _require_among("type", filter(None, [given.get("type")]), TYPES)
    _require_among("feature_gates", given.get("feature_gates") or [], feature_gates(version))
    _require_among("admission_plugins", given.get("admission_plugins") or [], ADMISSION_PLUGINS)


def check_pool(pool: Json) -> None:
    _require_among("kubelet_args", pool["kubelet_args"], KUBELET_ARGS)
    if pool["node_type"] in _TOO_SMALL:
        raise invalid("node_type does not respect constraint, this node type is not available in this zone")
    local = _LOCAL_GB.get(pool["node_type"], 0)
    if pool["root_volume_type"] == "l_ssd" and pool["root_volume_size"] > local * 10**9:
        raise invalid(f"root_volume_size does not fit {pool['node_type']}, which has {local}GB of local storage")
    if pool["placement_group_id"] and pool["size"] > _PLACEMENT_GROUP_SIZE:
        raise invalid(f"a placement group is limited to {_PLACEMENT_GROUP_SIZE} instances")


def _require_among(key: str, given: Iterable[str], offered: Collection[str]) -> None:
    for name in given:
        if name not in offered:
            raise invalid(f"{key} does not respect constraint, {name} is not available for this version")
