"""The probes of Scaleway's API, through its own SDK, against a stub."""

import json
import os
from pathlib import Path

import pytest
from werkzeug import Response

from firstup._support.status import Failed, Ready, Waiting
from firstup.gates.base import GateRun
from firstup.kapsule.gates.pool import PoolCheck
from firstup.scaleway.kapsule_api import Kapsule
from tests.support.gates import polling
from tests.support.http_stub import serving

NODE = {"name": "scw-1", "status": "ready", "public_ip_v4": "203.0.113.1"}
ADDRESS = {"address": "172.16.0.2/22", "source": {"subnet_id": "s"}, "resource": {"name": "scw-1"}}


class Scaleway:
    """`replies` are bodies, or a status with a body, by the end of the path."""

    def __init__(self):
        self.keys = []
        self.replies = {
            "/nl-ams/pools/p": {"id": "p", "cluster_id": "c", "status": "ready", "size": 1},
            "/c/nodes": {"nodes": [NODE]},
            "/ips": {"ips": [ADDRESS]},
        }

    def __call__(self, request):
        self.keys.append(request.headers.get("X-Auth-Token"))
        reply = next((reply for end, reply in self.replies.items() if request.path.endswith(end)), (501, {}))
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        return Response(json.dumps(body), status, {"Retry-After": "7"})

    def look(self, warn=print):
        with polling(PoolCheck, GateRun({"pool": "nl-ams/p"}, {"kapsule": self.access}, warn=warn)) as check:
            return check()


@pytest.fixture
def scaleway(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving(stub := Scaleway()) as url:
        stub.access = {"identity": {"apiUrl": url, "secretKey": "own"}, "cluster": "nl-ams/c", "project": "x"}
        yield stub


def test_a_ready_pool_gives_its_nodes_and_their_addresses(scaleway):
    assert scaleway.look().found == {"nodes": [{"name": "scw-1", "publicIp": "203.0.113.1", "privateIp": "172.16.0.2"}]}


@pytest.mark.parametrize(
    ("reply", "verdict", "words"),
    [
        ({"nodes": []}, Waiting, "0 of 1 node listed as ready"),
        ({"nodes": [NODE | {"status": "deleting"}]}, Waiting, "0 of 1 node"),
        ({"nodes": [NODE | {"public_ip_v4": None}]}, Waiting, "no address yet for scw-1"),
        ({"nodes": [NODE | {"status": "creation_error", "error_message": "out of stock"}]}, Failed, "out of stock"),
        ((429, {"message": "slow down"}), Waiting, "retry_after=7"),
        ((503, {}), Waiting, "gives no answer"),
        ((401, {}), Failed, "does not accept the API key"),
    ],
)
def test_a_pool_that_says_ready_is_not_believed_without_its_nodes(scaleway, reply, verdict, words):
    scaleway.replies["/c/nodes"] = reply
    status = scaleway.look()
    assert isinstance(status, verdict)
    assert words in repr(status)


def test_most_looks_cost_one_call(scaleway):
    described, costs = scaleway.replies["/nl-ams/pools/p"], []
    scaleway.replies["/c/nodes"] = {"nodes": []}
    with polling(PoolCheck, GateRun({"pool": "nl-ams/p"}, {"kapsule": scaleway.access})) as check:
        for described["status"] in ["scaling"] * 3 + ["ready"] * 3:
            assert isinstance(check(), Waiting)
            costs.append(len(scaleway.keys) - sum(costs))
    assert costs == [2, 1, 1, 2, 1, 1]


def test_only_a_private_pool_needs_the_right_to_read_private_addresses(scaleway):
    scaleway.replies["/ips"], warnings = (403, {}), []
    assert isinstance(scaleway.look(warnings.append), Ready)
    assert "IPAMReadOnly" in warnings[0]
    scaleway.replies["/nl-ams/pools/p"]["public_ip_disabled"] = True
    assert isinstance(scaleway.look(), Failed)


def test_the_key_is_chosen_in_the_providers_order(scaleway, monkeypatch):
    identity = scaleway.access["identity"]
    profiles = {"active": {"secret_key": "of-active"}, "named": {"secret_key": "of-named"}}
    Path(os.environ["SCW_CONFIG_PATH"]).write_text(json.dumps({"active_profile": "active", "profiles": profiles}))
    identity["profile"] = "named"
    monkeypatch.setenv("SCW_SECRET_KEY", "of-environment")
    Kapsule(scaleway.access).is_gone()
    monkeypatch.delenv("SCW_SECRET_KEY")
    for dropped in ("secretKey", "profile", None):
        Kapsule(scaleway.access).is_gone()
        identity.pop(dropped, None)
    assert scaleway.keys == ["of-environment", "own", "of-named", "of-active"]


def test_a_malformed_key_is_not_quoted(scaleway):
    scaleway.access["identity"]["secretKey"] = "hunter2\nx"
    status = scaleway.look()
    assert isinstance(status, Waiting)
    assert "hunter2" not in repr(status)


@pytest.mark.parametrize(
    ("reply", "gone"),
    [
        ((404, {"type": "not_found", "resource_id": "c"}), True),
        ((404, {"message": "no such page"}), False),
        ((403, {}), False),
        ({"status": "pool_required"}, False),
    ],
)
def test_a_cluster_is_gone_only_if_scaleway_says_so(scaleway, reply, gone):
    scaleway.replies["/clusters/c"] = reply
    assert Kapsule(scaleway.access).is_gone() is gone


def test_teardown_waits_for_the_clusters_own_balancers_in_any_zone(scaleway):
    others = [{"name": "website", "tags": ["cluster=d"]}]
    scaleway.replies["/nl-ams-2/lbs"] = {"lbs": [*others, {"name": "ingress", "tags": ["cluster=c"]}]}
    check = Kapsule(scaleway.access).load_balancers_gone()
    assert check().seen.endswith("1 load balancer that the cluster made: ingress")
    scaleway.replies["/nl-ams-2/lbs"] = {"lbs": others}
    assert isinstance(check(), Ready)
