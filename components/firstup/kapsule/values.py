"""Argument types for Kapsule, which take what people write for other clouds and refuse what Scaleway would."""

import ipaddress
from typing import Annotated, Any

from pydantic import AfterValidator

from firstup.kapsule import offers
from firstup.spec import Input, Invalid
from firstup.spec.spelling import match_choice, normalized_key
from firstup.spec.values import Cidr, Text, Word, matching

_FLAGS_WITH_OWN_KEYS = {"nodelabels": "labels", "registerwithtaints": "taints"}
_LONGEST_SERVICE_PREFIX = 28


def _node_type(given: str) -> str:
    if offers.listed_name(given) in offers.TOO_SMALL_NODE_TYPES:
        raise ValueError("has too little memory for Kapsule. Take a type with 4 GB or more, like DEV1-M or PLAY2-NANO.")
    return given


def _feature_gate(given: str) -> str:
    name, _, value = given.partition("=")
    if value.lower() not in ("", "true"):
        raise ValueError("Kapsule can only turn a feature gate on. Give its name alone, or remove it.")
    return str(match_choice(name, offers.FEATURE_GATES))


def _kubelet_args(given: dict[str, Any]) -> dict[str, Any]:
    """Scaleway takes the names in the kubelet's config file, like `maxPods`, and not its flags."""
    read: dict[str, Any] = {}
    for key, value in given.items():
        if own_key := _FLAGS_WITH_OWN_KEYS.get(normalized_key(key)):
            raise Invalid(f"is refused by Scaleway. Use the pool's `{own_key}`.", key)
        if (name := match_choice(key, offers.KUBELET_ARGS)) in read:
            raise Invalid(f"repeats `{name}`. Keep one.", key)
        read[name] = value
    return read


def _service_cidr(given: str) -> str:
    if ipaddress.IPv4Network(given).prefixlen > _LONGEST_SERVICE_PREFIX:
        raise ValueError("is too small for the DNS Service, which gets its tenth address. Take a range like a /20.")
    return given


NodeType = Annotated[
    str, matching(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)+", "an Instance type, like PRO2-XXS"), AfterValidator(_node_type)
]
FeatureGate = Annotated[Word, AfterValidator(_feature_gate)]
AdmissionPlugin = Annotated[Word, AfterValidator(lambda given: match_choice(given, offers.ADMISSION_PLUGINS))]
KubeletArgs = Input[Annotated[dict[str, Input[Text]], AfterValidator(_kubelet_args)]]
ServiceCidr = Annotated[Cidr, AfterValidator(_service_cidr)]
