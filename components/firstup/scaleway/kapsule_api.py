"""What shared gates ask Scaleway about a Kapsule cluster."""

from scaleway.k8s.v1 import K8SV1API
from scaleway.lb.v1 import LbV1ZonedAPI

from firstup._support.status import Status
from firstup.clusters.teardown.status import balancers_status
from firstup.gates.cloud import Cloud
from firstup.gates.loop import Poll
from firstup.scaleway.session import ERRORS, PAGE, bounded, calling, connect, split_id, status_code

_ZONES_PER_REGION = 3
# A zone without load balancers, or a key that may not list them. The Services' finalizers have been waited for anyway.
_NOTHING_TO_LIST = (400, 403, 404, 501)


class Kapsule(Cloud):
    def is_gone(self) -> bool:
        """True only if Scaleway says so of this very cluster: a proxy's 404 does not name it."""
        region, cluster_id = split_id(self.settings["cluster"])
        try:
            api = connect(K8SV1API, self.settings["identity"])
            return bool(bounded(lambda: api.get_cluster(region=region, cluster_id=cluster_id)).status == "deleted")
        except ERRORS as error:
            return status_code(error) == 404 and "not_found" in str(error) and cluster_id in str(error)

    def load_balancers_gone(self) -> Poll:
        region, cluster_id = split_id(self.settings["cluster"])
        zones = [f"{region}-{number + 1}" for number in range(_ZONES_PER_REGION)]

        def made_in(zone: str) -> list[str]:
            try:
                api = connect(LbV1ZonedAPI, self.settings["identity"])
                balancers = api.list_lbs_all(zone=zone, project_id=self.settings["project"], page_size=PAGE)
            except ERRORS as error:
                if status_code(error) not in _NOTHING_TO_LIST:
                    raise
                return []
            return [
                one.name for one in balancers if one.name.startswith(cluster_id) or f"cluster={cluster_id}" in one.tags
            ]

        def observe() -> Status:
            # A zone that has been seen empty is not asked again.
            while zones and not (names := made_in(zones[0])):
                zones.pop(0)
            return balancers_status(names if zones else [])

        return calling(observe)
