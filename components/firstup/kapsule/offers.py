"""What Scaleway's API lists for Kapsule. It may list more by now, so what is missing here is no reason to refuse."""

MAX_NODES_BY_TYPE = {
    "kapsule": 150,
    "kapsule-dedicated-4": 250,
    "kapsule-dedicated-8": 500,
    "kapsule-dedicated-16": 500,
}
MAX_NODES_IN_PLACEMENT_GROUP = 20

FEATURE_GATES = ("CPUManagerPolicyAlphaOptions", "HPAScaleToZero", "ImageVolume", "MutatingAdmissionPolicy")
ADMISSION_PLUGINS = ("AlwaysPullImages", "PodNodeSelector", "PodTolerationRestriction")

_NUMBER, _SWITCH, _ANY = (r"\d+", "a whole number"), (r"(?i)true|false", "true or false"), (r"(?s).*", "")
KUBELET_ARGS = {
    "containerLogMaxFiles": _NUMBER,
    "containerLogMaxSize": (r"[\d.]+([kMGT]|[KMGT]i)?", "a quantity, like 10Mi"),
    "cpuCFSQuota": _SWITCH,
    "cpuCFSQuotaPeriod": (r"([\d.]+([nuµm]?s|m|h))+", "a duration, like 100ms"),
    "cpuManagerPolicy": (r"none|static", "none or static"),
    "cpuManagerPolicyOptions": _ANY,
    "enableDebuggingHandlers": _SWITCH,
    "evictionHard": _ANY,
    "evictionMinimumReclaim": _ANY,
    "imageGCHighThresholdPercent": _NUMBER,
    "imageGCLowThresholdPercent": _NUMBER,
    "maxParallelImagePulls": _NUMBER,
    "maxPods": _NUMBER,
    "registryBurst": _NUMBER,
    "registryPullQPS": _NUMBER,
    "serializeImagePulls": _SWITCH,
}
"""The pattern of each one's value, and its description."""

TOO_SMALL_NODE_TYPES = ("DEV1-S", "PLAY2-PICO", "STARDUST1-S")
_LOCAL_GB = {"DEV1-M": 40, "DEV1-L": 80, "DEV1-XL": 120, "GP1-XS": 150, "GP1-S": 300, "RENDER-S": 400}
_LOCAL_GB |= dict.fromkeys(("GP1-M", "GP1-L", "GP1-XL"), 600)
_FAMILIES_WITHOUT_LOCAL_STORAGE = (
    *("BASIC2", "BASIC3", "COMPUTE3", "COPARM1", "L4", "MEMORY3"),
    *("PLAY2", "POP2", "PRO2", "STANDARD2", "STANDARD3"),
)


def listed_name(node_type: str) -> str:
    """Kapsule also takes `pro2_xxs` for PRO2-XXS."""
    return node_type.upper().replace("_", "-")


def local_gigabytes(node_type: str) -> int | None:
    """None for a type that is not listed here."""
    name = listed_name(node_type)
    return 0 if name.partition("-")[0] in _FAMILIES_WITHOUT_LOCAL_STORAGE else _LOCAL_GB.get(name)
