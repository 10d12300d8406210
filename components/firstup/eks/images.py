"""Which of the images of EKS suits an instance type."""

import re
from collections.abc import Sequence
from typing import Any

_GRAVITON = re.compile(r"a1\.|[a-z]+\d+g|[a-z0-9]+-gb\d")
# The GPUs of g4ad are AMD's, and those of g2, g3 and p2 are too old for the image's driver.
_NVIDIA = re.compile(r"(?!g4ad)(g|gr)[4-9]|p[3-9]")
_NEURON = re.compile(r"(inf|trn)\d")


def architecture(instance_type: str) -> str:
    return "arm64" if _GRAVITON.match(instance_type) else "x86-64"


def standard_image(os: str, instance_types: Sequence[Any]) -> str:
    processor = "ARM_64" if architecture(instance_types[0]) == "arm64" else "x86_64"
    return f"AL2023_{processor}_STANDARD" if os == "al2023" else f"BOTTLEROCKET_{processor}"


def image_for(os: str, instance_types: Sequence[Any]) -> str:
    """Bottlerocket's standard image has the driver for Neuron."""
    standard = standard_image(os, instance_types)
    if any(map(_NVIDIA.match, instance_types)):
        return standard.removesuffix("_STANDARD") + "_NVIDIA"
    return standard.replace("STANDARD", "NEURON") if any(map(_NEURON.match, instance_types)) else standard
