"""On destroy, waits until a private network is empty, or until Scaleway has deleted it with its cluster.

With `delete_additional_resources`, Scaleway goes on removing a cluster's things after the cluster is gone. The
provider tries to delete a network that is in use for only 30 seconds.
"""

from http import HTTPStatus

from scaleway.ipam.v1 import IpamV1API
from scaleway.k8s.v1 import K8SV1API
from scaleway_core.api import ScalewayException

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import some
from firstup.gates.base import Cleanup
from firstup.gates.loop import CLOUD_API
from firstup.scaleway.session import PAGE, calling, connect, split_id


class EmptyNetworkCleanup(Cleanup):
    pace = CLOUD_API

    network: str

    def clean_up(self) -> Status:
        return calling(self._observe)()

    def _observe(self) -> Status:
        try:
            return self._holders_status()
        except ScalewayException as error:
            if error.status_code == HTTPStatus.NOT_FOUND:
                return Ready("Scaleway has deleted the network")
            if error.status_code != HTTPStatus.FORBIDDEN:
                raise
        self.gate.warn("The API key may not list the network's addresses, so nothing waits until it is empty.")
        return Ready("the network cannot be checked")

    def _holders_status(self) -> Status:
        identity, (region, network) = self.gate.access["identity"], split_id(self.network)
        clusters = connect(K8SV1API, identity).list_clusters_all(region=region, private_network_id=network)
        if any(cluster.status not in ("deleting", "deleted") for cluster in clusters):
            return Ready("the cluster stays")  # Only `delete_additional_resources` was turned off.
        ipam = connect(IpamV1API, identity)
        addresses = ipam.list_i_ps_all(region=region, private_network_id=network, attached=True, page_size=PAGE)
        holders = {one.resource.name or f"{one.resource.type_} {one.resource.id}" for one in addresses if one.resource}
        if not holders:
            return Ready("the network is empty")
        return Waiting(
            f"the private network still holds {some(sorted(holders))}",
            "Scaleway is still deleting what the cluster made, or something outside the stack is attached.",
            "Detach what is not the cluster's from the network.",
        )
