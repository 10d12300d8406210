"""Creates those of an add-on's objects that are missing, and changes none that exist."""

import functools

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import count, sentence
from firstup.gates.base import Step
from firstup.gates.connection import KubernetesCheck
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import Ref, with_integers


class ApplyOnceStep(KubernetesCheck, Step):
    once = True
    does = "creates the add-on's objects that are missing"

    @functools.cached_property
    def _left(self) -> list[Json]:
        return list(with_integers(self.gate.access["objects"]))

    def observe(self, client: KubeClient) -> Status:
        while self._left:
            item, ref = self._left[0], Ref.of(self._left[0])
            collection = client.collection(item["apiVersion"], ref.kind, ref.namespace or "default")
            if collection is None:
                return Waiting(f"the API does not serve {ref.kind}", advice="Install its CRD first: see `needs`.")
            try:
                # Look first: creating a Service again is refused for its address, not for its name.
                if client.find(f"{collection}/{ref.name}") is None:
                    client.create_if_absent(collection, item)
            except ApiFault as fault:
                if fault.kind != "refused":
                    raise
                reason = "" if ref.kind == "Secret" else sentence(fault.detail)
                return Failed(f"{ref.title} is not valid", reason, "Correct the manifest.")
            del self._left[0]
        return Ready(f"{count(len(self.gate.access['objects']), 'object')} in place")
