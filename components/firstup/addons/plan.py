"""The order of a cluster's add-ons. Pure, so that a config is refused before any resource exists."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from firstup.addons import placement
from firstup.addons.args import AddonArgs, Owner
from firstup.addons.catalog import Offer
from firstup.addons.placement import Compute
from firstup.addons.recipe import Recipe, resolve
from firstup.spec import Invalid, nearest

Needs = dict[str, set[str]]


@dataclass(frozen=True)
class Step:
    recipe: Recipe
    needs: frozenset[str]
    compute: Compute | None
    """What an after-nodes add-on waits for; None is every pool."""
    precedes_teardown_gate: bool
    follows_teardown_gate: bool
    former_name: str | None
    """What it may have been called when it made its release."""


def plan(
    addons: Mapping[str, AddonArgs],
    offer: Offer,
    computes: Sequence[Compute],
    *,
    default_owner: Owner,
    handed_over: Iterable[str] = (),
) -> list[Step]:
    """Steps in an order that puts each after those it needs. Raises `Invalid`, with a path from the cluster."""
    recipes = _recipes(addons, offer, default_owner, set(handed_over))
    needs = _stated_needs(recipes)
    _add_implied_needs(recipes, needs)

    servants = [
        name for name, one in recipes.items() if one.known.serves_teardown or one.provides in ("dns", "balancers")
    ]
    early = _closure(servants, needs)
    late: set[str] = set()
    steps = []
    for name in graphlib.TopologicalSorter({name: sorted(needs[name]) for name in sorted(needs)}).static_order():
        recipe = recipes[name]
        if recipe.phase == "after-nodes" and name not in early and (recipe.may_own_balancers or needs[name] & late):
            late.add(name)
        compute, former = _compute(recipe, computes), _former_name(recipe, recipes)
        steps.append(Step(recipe, frozenset(needs[name]), compute, name in early, name in late, former))
    return steps


def _former_name(recipe: Recipe, recipes: Mapping[str, Recipe]) -> str | None:
    name = recipe.release_name
    is_taken = name in recipes or sum(one.release_name == name for one in recipes.values()) > 1
    return None if is_taken else name


def _recipes(addons: Mapping[str, AddonArgs], offer: Offer, owner: Owner, handed_over: set[str]) -> dict[str, Recipe]:
    def recipe(name: str) -> Recipe:
        args = addons.get(name) or AddonArgs()
        if name in handed_over and args.owner == "firstup":
            raise Invalid(
                "contradicts the skip annotation, which means `bootstrap`. Keep one.", "addons", name, "owner"
            )
        try:
            return resolve(name, args, offer, "bootstrap" if name in handed_over and owner == "firstup" else owner)
        except Invalid as error:
            raise error.under("addons", name) from None

    recipes = {name: recipe(name) for name in addons}
    _refuse_shared_release(recipes)
    providers: dict[str, str] = {}
    for name, one in recipes.items():
        if one.provides and providers.setdefault(one.provides, name) != name:
            message = f"provides the {one.provides}, and so does `{providers[one.provides]}`. Keep one."
            raise Invalid(message, "addons", name)
    for name in (name for name in offer.defaults if name not in recipes):
        role = resolve(name, AddonArgs(), offer).provides
        if role not in providers:
            recipes[name] = recipe(name)
        elif name in offer.run_by_cloud:
            raise Invalid(
                f"provides the {role}, which the cloud runs as `{name}`. Remove it.", "addons", providers[role]
            )
    return recipes


def _refuse_shared_release(recipes: Mapping[str, Recipe]) -> None:
    holders: dict[tuple[str, str], str] = {}
    for name, one in recipes.items():
        if one.form == "helm" and (other := holders.setdefault((one.namespace, one.release_name), name)) != name:
            raise Invalid(f"is the same Helm release as `{other}`. Give one another `release_name`.", "addons", name)


def _stated_needs(recipes: Mapping[str, Recipe]) -> Needs:
    for name, recipe in recipes.items():
        for index, other in enumerate(recipe.args.needs):
            if problem := _why_not_needable(recipe, other, recipes):
                raise Invalid(problem, "addons", name, "needs", index)
    needs = {name: set(recipe.args.needs) for name, recipe in recipes.items()}
    try:
        graphlib.TopologicalSorter({name: sorted(others) for name, others in needs.items()}).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise Invalid(
            f"forms a cycle: {' -> '.join(cycle)}. Remove one of these.", "addons", cycle[0], "needs"
        ) from None
    return needs


def _why_not_needable(recipe: Recipe, other: str, recipes: Mapping[str, Recipe]) -> str | None:
    if other not in recipes:
        meant = nearest(other, recipes)
        return f"`{other}` is not an add-on of this cluster. " + (f"Did you mean `{meant}`?" if meant else "Add it.")
    if recipe.phase == "before-nodes" and recipes[other].phase == "after-nodes":
        return f"`{other}` comes after the nodes, which wait for this add-on. Remove it, or change a phase."
    if recipes[other].owner == "external" and (not recipes[other].is_awaited or recipe.phase == "before-nodes"):
        return f"`{other}` is external, and nothing waits for it. Give it `wait: true`, or remove it here."
    return None


def _add_implied_needs(recipes: Mapping[str, Recipe], needs: Needs) -> None:
    """What the user has stated wins: an implied edge that would close a cycle is left out."""
    after_nodes = {name: recipe for name, recipe in sorted(recipes.items()) if recipe.phase == "after-nodes"}
    by_role = {recipe.provides: name for name, recipe in after_nodes.items()}

    def add(name: str, other: str | None) -> None:
        if other and name not in _closure([other], needs):
            needs[name].add(other)

    for name, recipe in after_nodes.items():
        # Until it has run, every node has a taint that CoreDNS does not tolerate.
        if recipe.is_cloud_controller and recipe.owner != "external" and (dns := by_role.get("dns")):
            add(dns, name)
    for name, recipe in after_nodes.items():
        # Whatever calls a cloud's API looks its name up first.
        if recipe.known.serves_teardown or not recipe.is_known:
            add(name, by_role.get("dns"))
    for name, recipe in after_nodes.items():
        # The controller's webhook refuses every new Service until its pods are up.
        if recipe.known.makes_services and not recipe.is_run_by_cloud:
            add(name, by_role.get("balancers"))


def _closure(names: Iterable[str], needs: Needs) -> set[str]:
    reached, queue = set(), list(names)
    while queue:
        if (name := queue.pop()) not in reached:
            reached.add(name)
            queue += needs[name]
    return reached


def _compute(recipe: Recipe, computes: Sequence[Compute]) -> Compute | None:
    if recipe.owner == "external" and not recipe.is_run_by_cloud:
        return None
    try:
        if recipe.phase == "after-nodes":
            return placement.choose(recipe, computes)
        placement.require_operator_pool(recipe, computes)
        return None
    except Invalid as error:
        raise error.under("node_pools") from None
