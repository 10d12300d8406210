"""Whether an add-on's pods get a cloud role, and which service account it goes to."""

from typing import TYPE_CHECKING

from firstup.addons.args import IdentityArgs
from firstup.addons.catalog import AddonSupport
from firstup.spec import Invalid
from firstup.spec.concealed import revealed

if TYPE_CHECKING:
    from firstup.addons.resolved import ResolvedAddon


def identity_for(addon: "ResolvedAddon", addon_support: AddonSupport) -> IdentityArgs | None:
    given = addon.args.identity
    if given and not given.enabled:
        return None
    if given and not addon_support.is_eks:
        raise Invalid("only EKS gives pods a cloud role. Remove it, and pass credentials in `values`.", "identity")
    defaults = addon_support.is_eks and addon.has_usual_rights
    if not (given or defaults):
        return None
    stated = {key: getattr(given, key) for key in given.model_fields_set} if given else {}
    identity = IdentityArgs.model_validate(stated)
    if not (defaults or identity.role_arn or identity.policies or identity.statements):
        raise Invalid("grants nothing. Give `policies`, `statements` or `role_arn`.", "identity")
    return identity.model_copy(update={"service_account": _service_account(addon, identity)})


def _service_account(addon: "ResolvedAddon", identity: IdentityArgs) -> str:
    """The one that the pods run as. With another they would have no role, and nothing would fail."""
    given, usual = identity.service_account, addon.entry.service_account
    key = f"{addon.entry.account_values}.name"
    in_values = addon.stated(*key.split(".")) if addon.form == "helm" else None
    if in_values is not None and isinstance(named := revealed(in_values), str) and named:
        if given and named != given and addon.entry.takes_full_name:
            message = f"differs from `values.{key}`, which the pods run as. Keep one."
            raise Invalid(message, "identity", "service_account")
        if isinstance(in_values, str):
            return given or named
        if not given and named != (usual or addon.full_name):
            message = f"is required, since `values.{key}` may be a secret. Repeat the name here."
            raise Invalid(message, "identity", "service_account")
    is_only_annotated = identity.mode == "irsa" and identity.role_arn is not None
    if addon.form == "managed" and not (given or addon.is_known or is_only_annotated):
        fix = "`aws eks describe-addon-configuration` names it."
        raise Invalid(
            f"is required, since AWS chooses the one of a managed add-on. {fix}", "identity", "service_account"
        )
    return given or usual or addon.full_name
