"""The real provider creates clusters with every optional key set, and then each key is removed, with no refresh."""

import copy
import json
from dataclasses import replace
from pathlib import Path

import boto3

from firstup.errors import ConfigError, GateError
from firstup.gates import lifecycle
from tests.conformance import optional_keys, programs, registered
from tests.conformance.terraform import Converter
from tests.conformance.tofu import Tofu

REPORT = "removal.json"
# The sandbox cannot take a key off a log group, and a workload identity must keep its policies or its statements.
_ONLY_PLANNED = ("logs.kms_key_arn", "workload_identities.*.statements")


def set_then_remove():
    real = Tofu("removal")
    converter = Converter(real.schema())
    clusters = optional_keys.descriptions(optional_keys.make_what_users_have())
    made = {name: _run(name, description, {}) for name, description in clusters.items()}
    items = [item for _, some in made.values() for item in some]
    real.write(converter.configuration(items, linked=True))
    real.apply()

    wanted, places = optional_keys.wanted(), {}
    for name, description in clusters.items():
        for key, path in optional_keys.given(description):
            if key in wanted:
                places.setdefault(key, (name, path))
    removals = {key: _Removal(name, clusters[name], path, *made[name]) for key, (name, path) in places.items()}
    _plan_each(removals, real.state, items, converter)
    report = {"outcomes": {key: removal.outcome for key, removal in removals.items()}}

    # A plan may promise an update for which the provider then calls nothing, so make them all, and look.
    for key, (name, path) in places.items():
        is_leaf = not any(other.startswith(f"{key}.") for other in places)
        if removals[key].outcome == "updated" and is_leaf and key not in _ONLY_PLANNED:
            clusters[name] = _without(clusters[name], path)
    # What has left the program stays: Terraform would delete it before the updates, and Pulumi after them.
    items += [one for name, description in clusters.items() for one in _run(name, description, made[name][0])[1]]
    real.write(converter.configuration(items, linked=True))
    real.apply("-refresh=false")
    drifted = {address: change for address, change in real.plan().items() if change["actions"] != ["no-op"]}
    report["drift"] = {
        address: [key for key, value in one["after"].items() if value != (one["before"] or {}).get(key)]
        for address, one in drifted.items()
    }
    principal = clusters["full"]["access_entries"]["developers"]["principal_arn"]
    entry = boto3.client("eks").describe_access_entry(clusterName="full", principalArn=principal)["accessEntry"]
    report["entry"] = [entry["kubernetesGroups"], entry["username"]]
    Path(REPORT).write_text(json.dumps(report, indent=1))


def _run(name, description, stored):
    """The gates and the AWS resources of a run after the one that stored those gates. None if it is refused."""
    gates, refusals = {}, []

    def check(inputs):
        if inputs["kind"] == "custody" and not inputs["condition"].get("managed"):
            return inputs  # Once checked, it would look for its chart or its objects in a cluster.
        try:
            # With no access, so that it asks nobody.
            inputs = lifecycle.check(stored.get(inputs["name"], {}), {**inputs, "access": None})
        except GateError as error:
            refusals.append(error)
        refusals.extend(inputs["condition"].get("refused", ()))
        gates[inputs["name"]] = inputs
        return inputs

    try:
        _, items = registered.run(programs.described(name, kind="eks", name=name, **description), check)
    except ConfigError:
        return None
    return None if refusals else (gates, items)


def _without(description, path):
    holder = description = copy.deepcopy(description)
    for step in path[:-1]:
        holder = holder[step]
    del holder[path[-1]]
    return description


class _Removal:
    """Of one key. `outcome` is refused, unchanged, updated, made (something is created), or says what is kept."""

    def __init__(self, name, description, path, old_gates, old_items):
        self.outcome, self.changed = "refused", []
        if made := _run(name, _without(description, path), old_gates):
            old, new = (
                {(one.token, one.label): one for one in some if one.mode == "resource"} for some in (old_items, made[1])
            )
            self.changed = [(old[at], new[at]) for at in old if at in new and old[at].inputs != new[at].inputs]
            is_same = not self.changed and old.keys() == new.keys()
            self.outcome = "made" if new.keys() - old.keys() else "unchanged" if is_same else "updated"


def _plan_each(removals, deployed, items, converter):
    """Each changed copy gets a copy of its original's state, so that one plan answers for all keys."""
    cases = [(removal, old, new) for removal in removals.values() for old, new in removal.changed]
    copies = [replace(new, label=f"copy{at}", made_up={}, after=set()) for at, (_, _, new) in enumerate(cases)]
    states = {f"{one['type']}.{one['name']}": one for one in deployed["resources"] if one["mode"] == "managed"}
    copied = [states[converter.address(old)] | {"name": f"copy{at}"} for at, (_, old, _) in enumerate(cases)]
    planner = Tofu("removal-plan")
    planner.state = deployed | {"resources": [*states.values(), *copied]}
    planner.write(converter.configuration([*(one for one in items if one.mode == "resource"), *copies], linked=True))
    plan = planner.plan("-refresh=false")

    def body(item):
        return converter.configuration([item], linked=False)["resource"][converter.type_of(item.token)][item.label]

    for (removal, old, new), twin in zip(cases, copies, strict=True):
        change = plan[converter.address(twin)]
        if "create" in change["actions"]:
            removal.outcome = "made" if removal.outcome == "updated" else removal.outcome
        elif kept := list(_kept(body(old), body(new), change["before"], change["after"], old.kind)):
            removal.outcome = f"keeps {', '.join(kept)}"


def _kept(old, new, before, after, path):
    """The inputs that went or changed, and for which the provider plans nothing."""
    if old == new or before in (None, "", False, [], {}):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from _kept(old[key], new.get(key), before.get(key), (after or {}).get(key), f"{path}.{key}")
    elif all(isinstance(one, list) and len(one) == 1 and isinstance(one[0], dict) for one in (old, new, before, after)):
        yield from _kept(old[0], new[0], before[0], after[0], path)
    elif before == after:
        yield path
