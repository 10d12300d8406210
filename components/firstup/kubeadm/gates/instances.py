"""Which of a kubeadm cluster's EC2 instances are not what the config asks for.

An instance has an `id`, a `urn`, `isController`, the `image` that is asked for, and `keys`: by the path of each key
that only a new instance takes up, what it `has` and the list of what it `may` have. An image is the default one for
an `architecture`, or else `statedAt` a path.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from firstup._support.text import some
from firstup.errors import GateError
from firstup.gates.base import Condition, GateRun, Guard
from firstup.gates.edits import is_unknown
from firstup.gates.skipping import skipped_names

Instances = Mapping[str, Mapping[str, Any]]


def remember(before: Instances, now: Instances) -> dict[str, Any]:
    """The default image moves by itself, so only a record shows that an instance was made from another."""
    kept = {name: one["madeFrom"] for name, one in before.items() if now.get(name, {}).get("id") == one["id"]}
    return {name: {**one, "madeFrom": kept.get(name, one["image"])} for name, one in now.items()}


def behind(instances: Instances) -> str | None:
    names: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, one in sorted(instances.items()):
        for difference in _differences(one):
            names[difference].append(name)
    if not names:
        return None
    lines = [
        f"`{path}` reaches only new instances, and does not match {some(found)}, made with {has or 'none'}."
        for (path, has), found in names.items()
    ]
    urn = instances[next(iter(names.values()))[0]]["urn"]
    advice = f"Undo the edit, or replace them in one run or several, like this: pulumi up --replace '{urn}'"
    return "\n".join([*lines, advice])


def is_under_way(before: Instances, now: Instances) -> bool:
    """This run replaces an instance, or adds the controllers without which the first cannot be replaced."""
    controllers = [sum(one["isController"] for one in side.values()) for side in (before, now)]
    is_replacing = any(name in now and now[name]["id"] != one["id"] for name, one in before.items())
    return is_replacing or 1 == controllers[0] < controllers[1]


def _differences(instance: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for path, key in sorted(instance["keys"].items()):
        if not is_unknown(key) and key["has"] not in key["may"]:
            yield path, key["has"]
    image, made_from = instance["image"], instance["madeFrom"]
    if "architecture" in image and image != made_from and not is_unknown(image):
        if "statedAt" in made_from:
            yield made_from["statedAt"], "a stated image"
        else:
            yield "ec2.architecture", made_from["architecture"]


class InstancesGuard(Guard):
    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        before = (gate.previous or {}).get("instances", {})
        now = remember(before, gate.condition["instances"])
        if stale := behind(now):
            if not (is_under_way(before, now) or gate.condition["gate"] in skipped_names()):
                raise GateError(stale)
            gate.warn(stale)
        # No more than the next run needs, so that an output which a preview lacks shows as no change.
        kept = {name: {key: one[key] for key in ("id", "isController", "madeFrom")} for name, one in now.items()}
        return {**gate.condition, "instances": kept}
