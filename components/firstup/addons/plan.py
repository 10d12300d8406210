"""The order of a cluster's add-ons. Pure, so that a config is refused before any resource exists."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from firstup.addons import placement
from firstup.addons.args import AddonArgs, Owner, Role
from firstup.addons.catalog import AddonSupport
from firstup.addons.node_source import NodeSource
from firstup.addons.resolved import ResolvedAddon, resolve
from firstup.spec import Invalid, nearest

Needs = dict[str, set[str]]


@dataclass(frozen=True)
class PlannedAddon:
    addon: ResolvedAddon
    needs: frozenset[str]
    node_source: NodeSource | None
    """What an after-nodes add-on waits for; None is every pool."""
    precedes_teardown_gate: bool
    follows_teardown_gate: bool
    former_name: str | None
    """What it may have been called when it made its release."""


def plan(
    given: Mapping[str, AddonArgs],
    addon_support: AddonSupport,
    node_sources: Sequence[NodeSource],
    *,
    default_owner: Owner,
    handed_over: Iterable[str] = (),
) -> list[PlannedAddon]:
    """Steps in an order that puts each after those it needs. Raises `Invalid`, with a path from the cluster."""
    addons = _resolve_all(given, addon_support, default_owner, set(handed_over))
    needs = _stated_needs(addons)
    _add_dns_needs(addons, needs)
    placed = _place_all(addons, needs, node_sources)
    _add_webhook_needs(addons, needs)

    cleanup_controllers = [
        name for name, one in addons.items() if one.entry.serves_teardown or one.provides in ("dns", "balancers")
    ]
    early = _closure(cleanup_controllers, needs)
    late: set[str] = set()
    order = []
    for name in graphlib.TopologicalSorter({name: sorted(needs[name]) for name in sorted(needs)}).static_order():
        addon = addons[name]
        if addon.phase == "after-nodes" and name not in early and (addon.may_own_balancers or needs[name] & late):
            late.add(name)
        former = _former_name(addon, addons)
        order.append(PlannedAddon(addon, frozenset(needs[name]), placed[name], name in early, name in late, former))
    return order


def _former_name(addon: ResolvedAddon, addons: Mapping[str, ResolvedAddon]) -> str | None:
    name = addon.release_name
    is_taken = name in addons or sum(one.release_name == name for one in addons.values()) > 1
    return None if is_taken else name


def _resolve_all(
    given: Mapping[str, AddonArgs], addon_support: AddonSupport, owner: Owner, handed_over: set[str]
) -> dict[str, ResolvedAddon]:
    def resolved(name: str) -> ResolvedAddon:
        args = given.get(name) or AddonArgs()
        if name in handed_over and args.owner == "firstup":
            raise Invalid(
                "contradicts the skip annotation, which means `bootstrap`. Keep one.", "addons", name, "owner"
            )
        try:
            return resolve(
                name, args, addon_support, "bootstrap" if name in handed_over and owner == "firstup" else owner
            )
        except Invalid as error:
            raise error.under("addons", name) from None

    addons = {name: resolved(name) for name in given}
    _refuse_shared_release(addons)
    providers: dict[str, str] = {}
    for name, one in addons.items():
        if one.provides and providers.setdefault(one.provides, name) != name:
            message = f"provides the {one.provides}, and so does `{providers[one.provides]}`. Keep one."
            raise Invalid(message, "addons", name)
    for name in (name for name in addon_support.defaults if name not in addons):
        role = resolve(name, AddonArgs(), addon_support).provides
        if role not in providers:
            addons[name] = resolved(name)
        elif name in addon_support.run_by_cloud:
            raise Invalid(
                f"provides the {role}, which the cloud runs as `{name}`. Remove it.", "addons", providers[role]
            )
    return addons


def _refuse_shared_release(addons: Mapping[str, ResolvedAddon]) -> None:
    holders: dict[tuple[str, str], str] = {}
    for name, one in addons.items():
        if one.form == "helm" and (other := holders.setdefault((one.namespace, one.release_name), name)) != name:
            raise Invalid(f"is the same Helm release as `{other}`. Give one another `release_name`.", "addons", name)


def _stated_needs(addons: Mapping[str, ResolvedAddon]) -> Needs:
    for name, addon in addons.items():
        for index, other in enumerate(addon.args.needs):
            if problem := _why_not_needable(addon, other, addons):
                raise Invalid(problem, "addons", name, "needs", index)
    needs = {name: set(addon.args.needs) for name, addon in addons.items()}
    try:
        graphlib.TopologicalSorter({name: sorted(others) for name, others in needs.items()}).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise Invalid(
            f"forms a cycle: {' -> '.join(cycle)}. Remove one of these.", "addons", cycle[0], "needs"
        ) from None
    return needs


def _why_not_needable(addon: ResolvedAddon, other: str, addons: Mapping[str, ResolvedAddon]) -> str | None:
    if other not in addons:
        meant = nearest(other, addons)
        return f"`{other}` is not an add-on of this cluster. " + (f"Did you mean `{meant}`?" if meant else "Add it.")
    if addon.phase == "before-nodes" and addons[other].phase == "after-nodes":
        return f"`{other}` comes after the nodes, which wait for this add-on. Remove it, or change a phase."
    if addons[other].owner == "external" and (not addons[other].is_awaited or addon.phase == "before-nodes"):
        return f"`{other}` is external, and nothing waits for it. Give it `wait: true`, or remove it here."
    return None


def _imply(needs: Needs, name: str, other: str | None) -> None:
    """What the user has stated wins: an implied edge that would close a cycle is left out."""
    if other and name not in _closure([other], needs):
        needs[name].add(other)


def _after_nodes(addons: Mapping[str, ResolvedAddon]) -> dict[str, ResolvedAddon]:
    return {name: addon for name, addon in sorted(addons.items()) if addon.phase == "after-nodes"}


def _provider_of(role: Role, addons: Mapping[str, ResolvedAddon]) -> str | None:
    return next((name for name, addon in _after_nodes(addons).items() if addon.provides == role), None)


def _add_dns_needs(addons: Mapping[str, ResolvedAddon], needs: Needs) -> None:
    dns = _provider_of("dns", addons)
    for name, addon in _after_nodes(addons).items():
        # Until it has run, every node has a taint that CoreDNS does not tolerate.
        if addon.is_cloud_controller and addon.owner != "external" and dns:
            _imply(needs, dns, name)
    for name, addon in _after_nodes(addons).items():
        # Whatever calls a cloud's API looks its name up first.
        if addon.entry.serves_teardown or addon.entry.needs_dns or not addon.is_known:
            _imply(needs, name, dns)


def _add_webhook_needs(addons: Mapping[str, ResolvedAddon], needs: Needs) -> None:
    controller = _provider_of("balancers", addons)
    for name, addon in _after_nodes(addons).items():
        # The controller's webhook refuses every new Service until its pods are up.
        if addon.entry.makes_services and not addon.is_run_by_cloud:
            _imply(needs, name, controller)


def _place_all(
    addons: Mapping[str, ResolvedAddon], needs: Needs, node_sources: Sequence[NodeSource]
) -> dict[str, NodeSource | None]:
    """An add-on that only a NodePool's nodes can run needs the add-on that declares that pool."""
    declared = [source for addon in addons.values() for source in addon.node_sources]
    placed = {}
    for name, addon in sorted(addons.items()):
        usable = [one for one in declared if name not in _closure([str(one.addon)], needs)]
        placed[name] = source = _node_source(addon, [*node_sources, *(usable if addon.phase == "after-nodes" else ())])
        _imply(needs, name, source.addon if source else None)
    return placed


def _closure(names: Iterable[str], needs: Needs) -> set[str]:
    reached, queue = set(), list(names)
    while queue:
        if (name := queue.pop()) not in reached:
            reached.add(name)
            queue += needs[name]
    return reached


def _node_source(addon: ResolvedAddon, node_sources: Sequence[NodeSource]) -> NodeSource | None:
    if addon.owner == "external" and not addon.is_run_by_cloud:
        return None
    try:
        if addon.phase == "after-nodes":
            return placement.choose(addon, node_sources)
        placement.require_operator_pool(addon, node_sources)
        return None
    except Invalid as error:
        raise error.under("node_pools") from None
