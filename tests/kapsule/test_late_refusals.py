"""What Scaleway would refuse once the cluster exists is made to work, refused in the preview, or warned of."""

import pulumi
import pytest

import firstup
from tests.support.mocked import Graph, register
from tests.support.mocked_scaleway import Clouds

UUID = "11111111-2222-3333-4444-555555555555"


def pool(**keys):
    return {"node_pools": {"a": keys}}


def alone(**keys):
    """A pool on a control plane in fr-par. Each value is an Output."""

    def program():
        plane = firstup.KapsuleControlPlane("shop", version="1.36", region="fr-par")
        firstup.KapsuleNodePool("a", {key: pulumi.Output.secret(value) for key, value in keys.items()}, cluster=plane)

    return register(program, cloud=Clouds())


@pytest.mark.parametrize("key", ["placement_group_id", "security_group_id"])
def test_a_pool_follows_the_zone_of_its_group(kapsule, key):
    assert kapsule(**pool(**{key: f"fr-par-3/{UUID}"}))["Pool:shop-a"].inputs["zone"] == "fr-par-3"
    late = alone(**{key: f"fr-par-2/{UUID}"})["Pool:a"]
    assert (late.inputs["zone"], "zone" in late.secret_inputs) == ("fr-par-2", False)
    with pytest.raises(firstup.ConfigError, match=f"a.{key}: is in fr-par-2, and `zone` says fr-par-1"):
        alone(zone="fr-par-1", **{key: f"fr-par-2/{UUID}"})


def test_a_pool_of_its_own_must_be_in_its_clusters_region():
    with pytest.raises(firstup.ConfigError, match=r"a\.zone: is in pl-waw, and the cluster in fr-par"):
        alone(zone="pl-waw-1")


def test_a_placement_group_is_sent_as_the_provider_reads_it_back(kapsule):
    sent = kapsule(**pool(zone="fr-par-2", placement_group_id=UUID, security_group_id=UUID))["Pool:shop-a"].inputs
    assert (sent["placementGroupId"], sent["securityGroupId"]) == (f"fr-par-2/{UUID}", UUID)


def test_flags_get_the_names_that_scaleway_lists(kapsule, warnings):
    graph = kapsule(
        feature_gates=["HPAScaleToZero=true"],
        admission_plugins=["always-pull-images"],
        **pool(kubelet_args={"--max-pods": "60", "cpu_cfs_quota": False}, node_type="gp1_xs", disk={"type": "l_ssd"}),
    )
    (cluster,) = [one.inputs for one in graph.resources.values() if one.type.endswith("cluster:Cluster")]
    assert (cluster["featureGates"], cluster["admissionPlugins"]) == (["HPAScaleToZero"], ["AlwaysPullImages"])
    assert graph["Pool:shop-a"].inputs["kubeletArgs"] == {"maxPods": "60", "cpuCFSQuota": "false"}
    assert warnings == []


def test_the_gateway_avoids_a_default_zone_that_has_none(kapsule):
    graph = kapsule(config={"scaleway:zone": "fr-par-3"}, **pool(private=True))
    assert [graph[name].inputs["zone"] for name in ("Pool:shop-a", "PublicGatewayIp:shop")] == ["fr-par-3", "fr-par-1"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            pool(zone="fr-par-1", security_group_id=f"fr-par-2/{UUID}"),
            "a.security_group_id: is in fr-par-2, and `zone`",
        ),
        (pool(placement_group_id=f"fr-par-1/{UUID}", security_group_id=f"fr-par-2/{UUID}"), "share one zone"),
        ({**pool(placement_group_id=f"nl-ams-1/{UUID}"), "region": "fr-par"}, "a.placement_group_id: is in nl-ams"),
        (pool(placement_group_id=UUID, size=21), "a.placement_group_id: holds at most 20 nodes"),
        (pool(node_type="play2_pico"), "a.node_type: has too little memory"),
        (pool(disk={"type": "l_ssd"}), "a.disk.type: needs local storage"),
        (pool(node_type="DEV1-L", disk={"type": "l_ssd", "size": 81}), "a.disk.size: is more than the 80 GB"),
        (pool(kubelet_args={"node-labels": "a=b"}), "a.kubelet_args.node-labels: is refused by Scaleway. Use the pool"),
        (pool(kubelet_args={"maxPods": "1", "max-pods": "2"}), "a.kubelet_args.max-pods: repeats `maxPods`"),
        ({"feature_gates": ["ImageVolume=false"]}, "shop.feature_gates[0]: Kapsule can only turn"),
        ({"network": {"cidr": "192.168.0.0/16"}}, "shop.network.cidr: must be from a /20 to a /29"),
        ({"network": {"cidr": "100.100.0.0/22"}}, "shop.network.cidr: lies in 100.64.0.0/10"),
        ({"service_cidr": "10.32.0.0/29"}, "shop.service_cidr: is too small"),
    ],
)
def test_it_is_refused_before_anything_is_registered(kapsule, fields, message):
    graph = Graph()
    with pytest.raises(firstup.ConfigError) as refusal:
        kapsule(graph=graph, **fields)
    assert message in str(refusal.value)
    assert [one.type for one in graph.resources.values()] in ([], ["pulumi:pulumi:Stack"])


def test_what_scaleway_may_have_come_to_offer_is_only_warned_of(kapsule, warnings):
    kapsule(
        type="kapsule-dedicated-32",
        feature_gates=["ImageVolumes"],
        admission_plugins=["NodeRestriction"],
        network={"cidr": "172.16.0.0/28", "gateway": {"type": "VPC-GW-XXL", "zone": "fr-par-3"}},
        **pool(
            zone="fr-par-4",
            node_type="NEW9-S",
            disk={"type": "l_ssd"},
            kubelet_args={"podPidsLimit": "100", "maxPods": "many"},
            placement_group_id=UUID,
            autoscaled=True,
            max_size=30,
        ),
    )
    assert {warning.split("`")[1] for warning in warnings} == {
        *("type", "feature_gates[0]", "admission_plugins[0]", "network.cidr", "gateway.type", "gateway.zone"),
        *("zone", "kubelet_args.podPidsLimit", "kubelet_args.maxPods", "max_size"),
    }
    assert any("Did you mean `ImageVolume`?" in warning for warning in warnings)
