"""The keys of an EKS control plane that cannot change once it exists."""

import pulumi

from firstup.eks.control_plane_args import EksControlPlaneArgs
from firstup.gates.guard import Fixed

OWN_KEY = "the key that firstup made"
_OWN_ROLE = "the role that firstup made"
_ROLE_LOSS = "replace the control plane or delete the role that it uses, and lose all that is in the cluster"
_KEY_LOSS = (
    "lose all that is in the cluster: EKS can neither change nor drop its key, so the control plane would be replaced, "
    "or left with a key that is deleted or closed to it"
)
_MODE_BEFORE = {"API_AND_CONFIG_MAP": ["CONFIG_MAP"], "API": ["API_AND_CONFIG_MAP"]}
_ONE_WAY = "EKS moves only from CONFIG_MAP to API_AND_CONFIG_MAP, and from there to API. Take one such step at a time."


def key_description(name: str) -> str:
    return f"Secrets of the EKS cluster {name}"


def fixed_keys(args: EksControlPlaneArgs, derived_name: str, given_key: pulumi.Output[str] | None) -> dict[str, Fixed]:
    key = given_key or OWN_KEY if args.encryption and args.encryption.enabled else None
    keys = {
        "cluster_name": Fixed(
            args.cluster_name, default=derived_name, ignores={"remove": "EKS renames no cluster. Put it back."}
        ),
        "role_arn": Fixed(args.role_arn, _ROLE_LOSS, default=_OWN_ROLE),
        "encryption": Fixed(key, _KEY_LOSS, allows=["add"]),
        "service_cidr": Fixed(
            args.service_cidr, leaves=["add"], ignores={"remove": "the cluster keeps that range. Put it back."}
        ),
        "creator_is_admin": Fixed(
            args.creator_is_admin,
            ignores={"change": "EKS reads it only at creation. Set it back, and edit the creator's entry in EKS."},
        ),
        "auto_mode": Fixed(
            args.auto_mode and args.auto_mode.enabled,
            default=False,
            allows=["change"],
            ignores={"remove": "Auto Mode would stay on, without its roles. Write `auto_mode: false` to turn it off."},
        ),
        "upgrade_policy": Fixed(
            args.upgrade_policy,
            default="extended",
            allows=["change"],
            ignores={"remove": "EKS would keep that policy. Write `upgrade_policy: extended`."},
        ),
        # Without the key, the provider sends an update that names no setting.
        "zonal_shift": Fixed(
            args.zonal_shift,
            allows=["add", "change"],
            ignores={"remove": "EKS cannot unset it. Keep the key, as `zonal_shift: false` to have it off."},
        ),
        "ip_family": Fixed(args.ip_family),
        "authentication_mode": Fixed(
            args.authentication_mode,
            default="API",
            follows=_MODE_BEFORE.get(args.authentication_mode or "", ()),
            ignores={"change": _ONE_WAY, "remove": "firstup would not switch off aws-auth unasked. Write the mode."},
        ),
        "adopt": Fixed(
            args.adopt,
            ignores={"change": "it records whether the cluster has parts that firstup did not make. Set it back."},
        ),
    }
    if args.auto_mode and args.is_auto:
        keys["auto_mode.node_role_arn"] = Fixed(args.auto_mode.node_role_arn, _ROLE_LOSS, default=_OWN_ROLE)
    return keys
