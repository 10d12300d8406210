"""Loading the parts that need an extra, only when they are used."""

import pkgutil
from importlib.util import find_spec
from typing import Any

from firstup._support.importing import importing
from firstup._support.installation import install_advice
from firstup.errors import MissingExtraError

_AWS = ("pulumi_aws", "boto3", "botocore", "jsonschema", "tomli_w")
_PACKAGES = {
    "aws": _AWS,
    "kubeadm": ("paramiko", "cryptography", *_AWS),
    "scaleway": ("pulumiverse_scaleway", "scaleway", "scaleway_core"),
}
# By the subpackage of firstup.
_EXTRAS = {
    "aws": "aws",
    "eks": "aws",
    "kubeadm": "kubeadm",
    "ssh": "kubeadm",
    "kapsule": "scaleway",
    "scaleway": "scaleway",
}


def load(target: str) -> Any:
    """The object at `module:name`. Only for the three tables: public names, gate kinds and cloud parts."""
    # The whole extra, or a missing client library would show only once a gate runs, minutes into a deployment.
    if extra := _EXTRAS.get(target.partition(":")[0].split(".")[1]):
        require(extra)
    with importing():
        return pkgutil.resolve_name(target)


def require(extra: str) -> None:
    if missing := [package for package in _PACKAGES[extra] if find_spec(package) is None]:
        raise MissingExtraError(
            f"firstup needs packages that are not installed: {', '.join(missing)}.\n{install_advice(extra)}"
        )


def extra_for(kind: str) -> str | None:
    """What a kind of cluster needs."""
    return _EXTRAS.get(kind)
