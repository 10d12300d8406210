"""Letting go of objects and releases in one `up`.

Pulumi would delete a resource that leaves the program, with the options in its old state. But when the program reads
it under the same URN and ID, the engine gives it up and deletes nothing. No run can know that an earlier one got that
far, so they are read for as long as the add-on has an entry.
"""

import pulumi

from firstup._pulumi.edges import before_the_end
from firstup.addons import lookup, marks
from firstup.addons.context import AddonInstall, ClusterContext
from firstup.addons.custody import Custody
from firstup.addons.gates.custody import is_release
from firstup.addons.objects import resource_name
from firstup.errors import ConfigError
from firstup.kube import releases
from firstup.kube.objects import Address, Object, Ref

_PLAIN = ("apiVersion", "kind")
_LIKELY_TO_APPEAR = ("__inputs", "metadata", "spec", "status", "data", "binaryData")


def let_go(install: AddonInstall, context: ClusterContext, custody: Custody) -> pulumi.Output[pulumi.Resource | None]:
    """Of whatever firstup no longer keeps up. Gives the release, if one was read."""
    context.watch_managed(install, custody)
    if install.addon.owner == "firstup":
        return pulumi.Output.from_input(None)
    before_the_end(_let_go_of_objects(install, context, custody))
    return pulumi.Output.from_input(_let_go_of_release(install, context, custody))


async def _let_go_of_objects(install: AddonInstall, context: ClusterContext, custody: Custody) -> None:
    record = await custody.memory
    installed = {Address.parse(one) for one in record["installed"] if not is_release(one)}
    # One that is declared here may have been installed under another add-on's name.
    wanted = {one for one in {*installed, *map(Address.of, install.addon.objects)} if one.ref not in context.declared}
    if not wanted:
        return
    live = await custody.ask(
        lambda client: (
            lookup.find_all(client, sorted(wanted & installed), record.get("sentTo", "default"))
            | lookup.find_all(client, sorted(wanted - installed), install.addon.namespace)
        )
    )
    if live is None:
        live = {one: {"metadata": {"name": one.ref.name, "namespace": one.ref.namespace}} for one in installed & wanted}
    for address, item in live.items():
        own = str(await pulumi.create_urn(resource_name(install, address.ref), address.token, install.parent).future())
        marked = [one.urn for one in marks.holders_of(item) if one.provider in record["providers"]]
        if marked and address not in installed and _types(marked[-1]) != _types(own):
            raise ConfigError.at(
                f"{install.name}.owner",
                f"{address.ref.title} cannot move here and be handed over in one step. Move it first, with the owner "
                "`firstup`, and then change the owner.",
            )
        for urn in {*marked, *([own] if address in installed else [])} - context.let_go:
            if _types(urn) == _types(own):
                context.let_go.add(urn)
                _read_object(install, context, urn.split("::", 3)[3], address, item)


async def _let_go_of_release(
    install: AddonInstall, context: ClusterContext, custody: Custody
) -> pulumi.Resource | None:
    record = await custody.memory
    refs = [Address.parse(one).ref for one in record["installed"] if is_release(one)]
    if not refs:
        return None
    statuses = await custody.ask(lambda client: {ref: releases.statuses(client, ref) for ref in refs})
    is_seeding = install.addon.owner == "bootstrap" and install.addon.form == "helm" and not record.get("isSeeded")
    if statuses is None:
        present = [] if is_seeding else refs
    else:
        present = [ref for ref, seen in statuses.items() if (releases.was_deployed(seen) if is_seeding else seen)]
    return _read_release(install, context, present[-1]) if present else None


def _read_object(install: AddonInstall, context: ClusterContext, name: str, address: Address, live: Object) -> None:
    # The ID comes from the live object, since one that differs would plan a replacement.
    place = {key: live["metadata"][key] for key in ("namespace", "name") if live["metadata"].get(key)}
    # Without inputs, a refresh would store the whole object as plain ones.
    inputs = {
        "apiVersion": address.api_version,
        "kind": address.ref.kind,
        "metadata": {**place, "annotations": {"pulumi.com/skipAwait": "true"}},
    }
    secrets = sorted({*live, *_LIKELY_TO_APPEAR}.difference(_PLAIN))
    pulumi.CustomResource(address.token, name, inputs, _reading(install, context, "/".join(place.values()), secrets))


def _read_release(install: AddonInstall, context: ClusterContext, ref: Ref) -> pulumi.Resource:
    place = {"name": ref.name, "namespace": ref.namespace}
    # The provider takes a release without `__inputs` for an import, and would return its values as plain inputs.
    inputs = {**place, "__inputs": pulumi.Output.secret(place)}
    opts = _reading(
        install, context, f"{ref.namespace}/{ref.name}", ["values", "__inputs", "resourceNames", "manifest", "status"]
    )
    return pulumi.CustomResource(Address("v3", ref).token, install.name, inputs, opts)


def _reading(install: AddonInstall, context: ClusterContext, id_: str, secrets: list[str]) -> pulumi.ResourceOptions:
    """What is read may hold anybody's secrets."""
    return pulumi.ResourceOptions(
        id=id_, parent=install.parent, provider=context.provider, additional_secret_outputs=secrets
    )


def _types(urn: str) -> str:
    return urn.split("::")[2]
