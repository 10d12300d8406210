"""The Scaleway provider: its configuration, and the types that it models."""

from firstup_sandbox.plugins.inert import Inert
from firstup_sandbox.plugins.provider import Call, Handler, Provider
from firstup_sandbox.plugins.scaleway import domain, kapsule, network
from firstup_sandbox.plugins.scaleway.resource import Resource
from firstup_sandbox.plugins.scaleway.session import Session, bare, open_session
from firstup_sandbox.plugins.values import Properties

_MODELLED: tuple[type[Resource], ...] = (
    *(network.Vpc, network.PrivateNetwork, network.PublicGatewayIp, network.PublicGateway, network.GatewayNetwork),
    *(kapsule.Cluster, kapsule.Pool, kapsule.Acl, domain.Zone, domain.Record),
)
RESOURCES = {token: kind for kind in _MODELLED for token in kind.types}
_LOOKUPS: dict[str, tuple[type[Resource], str]] = {
    "scaleway:network/getPrivateNetwork:getPrivateNetwork": (network.PrivateNetwork, "privateNetworkId"),
    "scaleway:kubernetes/getCluster:getCluster": (kapsule.Cluster, "clusterId"),
}


class ScalewayProvider(Provider):
    _session: Session

    def configure(self, config: Properties) -> None:
        self._session = open_session(self.launch, config)

    def handler(self, resource_type: str) -> Handler:
        kind = RESOURCES.get(resource_type)
        return kind(self._session) if kind else Inert(self.launch)

    def invoke(self, token: str, arguments: Properties) -> Properties:
        if token not in _LOOKUPS or _LOOKUPS[token][1] not in arguments:
            return super().invoke(token, arguments)
        kind, key = _LOOKUPS[token]
        region = arguments[key].rpartition("/")[0] or arguments.get("region") or self._session.region
        located = f"{region}/{bare(arguments[key])}"
        return {**arguments, **kind(self._session).read_live(Call(""), located), "id": located}
