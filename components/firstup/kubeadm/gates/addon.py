"""Applies and removes kube-proxy, CoreDNS or Flannel from a controller, so that it needs no route to the API."""

import json

import yaml

from firstup._support.status import Ready, Status
from firstup.gates.base import Cleanup, Step
from firstup.kube.objects import Object, with_integers
from firstup.kubeadm import built_in, config
from firstup.kubeadm.steps.remote import Data, Host, Hosts, OverSsh, StepError, Steps, WithId

_MANAGER = "firstup"


class AddonOnceStep(OverSsh, Step):
    once = True
    does = "applies the add-on from a controller"

    def run(self) -> Status:
        return self.run_steps(_apply)


class AddonStep(AddonOnceStep, Cleanup):
    once = False

    def clean_up(self) -> Status:
        if "stack" not in (condition := self.gate.condition):
            self.gate.warn(
                f"firstup 0.1.0 kept no record of the objects of {condition['addon']}, so they stay in the cluster. "
                "Unless another tool takes them over, or the cluster goes too, remove them with kubectl."
            )
        return Ready("forgotten")


class AddonObjectsCleanup(OverSsh, Cleanup, WithId):
    resumed_by = "up"

    def clean_up(self) -> Status:
        return self.run_steps(_remove)


def _apply(hosts: Hosts) -> Steps:
    condition, controller = hosts.gate.condition, hosts.controller()
    values = with_integers(condition["values"])
    objects = built_in.tailored(_objects(condition, controller, values), values)
    flags = "--server-side", "--force-conflicts", f"--field-manager={_MANAGER}", "--filename=-"
    controller.kubectl("apply", *flags, stdin=_listed(objects))
    yield Ready(f"applied {condition['addon']}")


def _remove(hosts: Hosts) -> Steps:
    condition = hosts.gate.condition
    controller, unknown = hosts.find_controller()
    if unknown:
        raise StepError(unknown[0])
    if controller:
        # A namespace would take others' objects with it.
        objects = [item for item in _objects(condition, controller, {}) if item["kind"] != "Namespace"]
        flags = "--ignore-not-found", "--filename=-"
        printed = controller.kubectl("get", *flags, "--show-managed-fields", "--output=json", stdin=_listed(objects))
        if own := list(filter(_is_only_ours, json.loads(printed)["items"] if printed.strip() else [])):
            controller.kubectl("delete", *flags, stdin=_listed(own))
    yield Ready(f"removed {condition['addon']}")


def _is_only_ours(item: Object) -> bool:
    """What takes an add-on's place may have adopted some of its objects."""
    entries = item["metadata"].get("managedFields", [])
    appliers = {entry["manager"] for entry in entries if entry["operation"] == "Apply"}
    # An object that is only a name, as a ServiceAccount is, has no entry.
    is_ours = appliers == {_MANAGER} or not entries
    return is_ours and "meta.helm.sh/release-name" not in item["metadata"].get("annotations", {})


def _objects(condition: Data, controller: Host, values: Data) -> list[Object]:
    name, settings = condition["addon"], condition["settings"]
    if name == built_in.FLANNEL:
        return built_in.flannel(settings, values)
    node = next(node for node in condition["controllers"] if node["name"] == controller.name)
    words = "kubeadm", "init", "phase", "addon", name, "--print-manifest", "--config=/dev/stdin"
    printed = controller.run(*words, stdin=config.init_config(settings, node, with_addons=True))
    return list(filter(None, yaml.safe_load_all(printed)))


def _listed(objects: list[Object]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
