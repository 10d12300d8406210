"""With `delete_additional_resources`, Scaleway and the stack both delete the private network."""

import json

import pytest
from werkzeug import Response

from firstup import Ready, Waiting
from firstup.gates.base import GateRun
from firstup.scaleway.gates.empty_network import EmptyNetworkCleanup
from tests.support.gates import cleaning_up
from tests.support.http_stub import serving

HELD = {"address": "172.16.0.2/22", "source": {}, "resource": {"type": "lb_server", "id": "1", "name": "web"}}


def test_the_gate_is_deleted_after_all_that_uses_the_network_and_before_the_network(kapsule):
    graph = kapsule(delete_additional_resources=True, node_pools={"a": {"private": True}})
    assert graph.waits("shop-network-empty", "PrivateNetwork:shop")
    assert graph.waits("GatewayNetwork:shop", "shop-network-empty")
    assert graph.waits("shop-control-plane-backstop", "shop-network-empty")
    assert not any(urn.endswith("-network-empty") for urn in kapsule().resources)


def test_a_network_that_exists_already_gets_a_warning(kapsule, warnings):
    kapsule(delete_additional_resources=True, network={"private_network_id": "11111111-2222-3333-4444-555555555555"})
    assert ["also deletes the private network" in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("cluster", "addresses", "verdict", "words"),
    [
        (None, [HELD], Waiting, "still holds web"),
        ("deleting", [HELD], Waiting, "still holds web"),
        ("ready", [HELD], Ready, "the cluster stays"),
        (None, [], Ready, "is empty"),
        (None, 404, Ready, "has deleted the network"),
        (None, 403, Ready, "cannot be checked"),
        (None, 503, Waiting, "no answer"),
    ],
)
def test_it_waits_only_for_a_network_that_its_cluster_has_left(monkeypatch, cluster, addresses, verdict, words):
    def answer(request):
        assert request.args["private_network_id"] == "n"
        kind = request.path.rpartition("/")[2]
        listed = addresses if kind == "ips" else [{"id": "c", "status": cluster}] * bool(cluster)
        if isinstance(listed, int):
            return Response("{}", listed)
        return Response(json.dumps({kind: listed if request.args.get("page", "1") == "1" else []}))

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving(answer) as url:
        run = GateRun({"network": "nl-ams/n"}, {"identity": {"apiUrl": url, "secretKey": "own"}})
        with cleaning_up(EmptyNetworkCleanup, run) as look:
            status = look()
    assert (type(status), words in status.seen) == (verdict, True)
