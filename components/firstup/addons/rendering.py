"""The objects that a chart would make, as the Kubernetes provider's own Helm renders them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi

from firstup.addons import manifests
from firstup.addons.resolved import ResolvedAddon
from firstup.kube.objects import Object, Ref, with_integers
from firstup.spec import Invalid
from firstup.spec.concealed import revealed


@dataclass(frozen=True, repr=False)
class Rendering:
    """One chart with its values, all known. They may be secret."""

    provider: pulumi.ProviderResource
    options: Mapping[str, Any]

    async def objects(self, *, with_crds: bool = False) -> list[Object] | None:
        """Hooks included. None if the chart does not render here, which an install may still do, by `lookup`."""
        arguments = {"jsonOpts": json.dumps({**self.options, "skip_crd_rendering": not with_crds})}
        opts = pulumi.InvokeOptions(provider=self.provider)
        try:
            reply = await pulumi.runtime.invoke_async("kubernetes:helm:template", arguments, opts)
        except Exception:  # The SDK raises no narrower type, and the message may quote a value.
            return None
        return with_integers(reply["result"]) if reply and "result" in reply else None

    async def crds(self, templated: Sequence[Object]) -> list[Object] | None:
        """Those in the `crds/` folders of the chart and its subcharts."""
        if (everything := await self.objects(with_crds=True)) is None:
            return None
        definitions = [item for item in everything if item["kind"] == "CustomResourceDefinition"]
        helms_own = {item["metadata"]["name"] for item in templated if item["kind"] == "CustomResourceDefinition"}
        return [item for item in definitions if item["metadata"]["name"] not in helms_own]


def has_hook_after_pods(objects: Sequence[Object]) -> bool:
    """Such as a database migration, which the pods may wait for."""
    return any(item["kind"] in ("Job", "Pod") and _events(item) & {"post-install", "post-upgrade"} for item in objects)


def has_install_only_hook(objects: Sequence[Object]) -> bool:
    events = [_events(item) for item in objects]
    return any(f"{when}-install" in one and f"{when}-upgrade" not in one for one in events for when in ("pre", "post"))


def unplaced_workloads(addon: ResolvedAddon, objects: Sequence[Object]) -> dict[str, list[Ref]]:
    """By the add-on's key, the workloads that do not get it. Raises `Invalid` if none does."""
    workloads = [item for item in manifests.workloads_in(list(objects)) if not _events(item)]
    pods = {Ref.of(item, addon.namespace): manifests.pod_template(item).get("spec") or {} for item in workloads}
    keys = {revealed(one.as_kubernetes()).get("key") for one in addon.args.tolerations or ()}
    labels = set(addon.args.node_selector or ())
    lacking = {
        "tolerations": [ref for ref, pod in pods.items() if not _names_all(pod.get("tolerations") or (), keys)],
        "node_selector": [ref for ref, pod in pods.items() if not labels <= set(pod.get("nodeSelector") or ())],
    }
    for key, refs in lacking.items():
        if refs and len(refs) == len(pods):
            top = "nodeSelector" if key == "node_selector" else key
            raise Invalid(
                f"does not reach {refs[0].title}, since this chart does not read `{top}` at the top of its values. "
                f"Repeat it under `values` where the chart reads it, such as `controller.{top}`.",
                key,
            )
    return {key: refs for key, refs in lacking.items() if refs}


def _names_all(tolerations: Sequence[Object], keys: set[str | None]) -> bool:
    named = {one.get("key") or None for one in tolerations}
    return None in named or keys <= named


def _events(item: Object) -> set[str]:
    hook = (item["metadata"].get("annotations") or {}).get("helm.sh/hook") or ""
    return {event.strip() for event in hook.split(",")} - {""}
