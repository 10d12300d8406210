"""Which edits the guard refuses. Programs run on mocks, and their gates are asked as the engine asks them."""

import pulumi
import pytest
from pulumi.output import UNKNOWN

import firstup
from firstup.clusters.stack_guard import stack_guard
from firstup.errors import ConfigError, GateError
from firstup.gates import guard
from firstup.gates.entry import GateProvider
from firstup.gates.guard import StandInBackstop
from tests.components.conftest import aws_on_path  # noqa: F401
from tests.kapsule.conftest import no_scaleway_settings  # noqa: F401
from tests.support.mocked import _Cloud, register
from tests.support.mocked_scaleway import Clouds

ROLE, OTHER_ROLE = (f"arn:aws:iam::111122223333:role/{name}" for name in ("one", "two"))
KEY, OTHER_KEY = (f"arn:aws:kms:eu-west-1:111122223333:key/{name}" for name in ("one", "two"))
ID, OTHER_ID = (f"{digit * 8}-1111-1111-1111-111111111111" for digit in "ab")
ZONES = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
OPT_IN = "FIRSTUP_ALLOW_DATA_LOSS=shop"


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    monkeypatch.setattr(guard, "_wanted", {})
    monkeypatch.delenv(guard.ALLOW_VARIABLE, raising=False)


def gates_of(component, fields):
    def program():
        given = fields() if callable(fields) else fields
        required = {} if component.endswith("Network") else {"version": "1.34"}
        pools = {"node_pools": {"system": {}}} if component.endswith("Cluster") else {}
        getattr(firstup, component)("shop", **required, **pools, **given)

    graph = register(program, cloud=Clouds() if component.startswith(("Kapsule", "Scaleway")) else None)
    return {one.name: one.inputs for one in graph.all("Gate")}


def refusal(component, before, after, *, provider_replaces=False):
    provider, olds, news = GateProvider(), gates_of(component, before), gates_of(component, after)
    try:
        for name in (name for name in olds if name.endswith("-guard")):
            old = {**olds[name], "condition": {**olds[name]["condition"], "refused": []}}
            backstop = olds[name.replace("-guard", "-backstop")]
            if provider.diff(name, old, provider.check(old, news[name]).inputs).replaces:
                provider.diff(name, backstop, {**backstop, "condition": UNKNOWN})
            if provider_replaces:
                provider.diff(name, backstop, {**backstop, "triggers": UNKNOWN})
                break
    except GateError as error:
        return str(error)
    return None


def eks_network(**keys):
    return {"network": keys}


LOSSES = [
    ("EksControlPlane", {"encryption": True}, {"encryption": {"key_arn": KEY}}, "encryption"),
    ("EksControlPlane", {"encryption": {"key_arn": KEY}}, {"encryption": {"key_arn": OTHER_KEY}}, "encryption"),
    ("EksControlPlane", {"encryption": {"key_arn": KEY}}, {"encryption": True}, "encryption"),
    ("EksControlPlane", {"encryption": True}, {"encryption": False}, "encryption"),
    ("EksCluster", {"encryption": True}, {}, "encryption"),
    ("EksControlPlane", {}, {"role_arn": ROLE}, "role_arn"),
    ("EksControlPlane", {"role_arn": ROLE}, {}, "role_arn"),
    ("EksControlPlane", {"auto_mode": True}, {"auto_mode": {"node_role_arn": ROLE}}, "auto_mode.node_role_arn"),
    ("EksControlPlane", {}, {"cluster_name": "other"}, "cluster_name"),
    ("EksControlPlane", {"service_cidr": "172.21.0.0/16"}, {"service_cidr": "172.22.0.0/16"}, "service_cidr"),
    ("EksCluster", {}, eks_network(cidr="10.1.0.0/16"), "network.cidr"),
    ("EksControlPlane", {}, eks_network(subnet_ids=["subnet-a", "subnet-b"]), "network.subnet_ids"),
    ("AwsNetwork", {}, {"zone_count": 2}, "zone_count"),
    ("AwsNetwork", {"zones": ZONES}, {"zones": ZONES[::-1]}, "zones"),
    ("AwsNetwork", {"zone_count": 1}, {"private_cidrs": ["10.0.0.0/20"]}, "private_cidrs"),
    ("AwsNetwork", {"public_cidrs": ["10.0.240.0/24"]}, {"zone_count": 1}, "public_cidrs"),
    ("KapsuleCluster", {}, {"cni": "calico"}, "cni"),
    ("KapsuleControlPlane", {}, {"pod_cidr": "100.68.0.0/15"}, "pod_cidr"),
    ("KapsuleControlPlane", {}, {"service_cidr": "10.40.0.0/20"}, "service_cidr"),
    ("KapsuleControlPlane", {"region": "fr-par"}, {"region": "nl-ams"}, "region"),
    ("KapsuleControlPlane", {"project_id": ID}, {"project_id": OTHER_ID}, "project_id"),
    ("KapsuleCluster", {}, {"network": {"private_network_id": ID}}, "network.private_network_id"),
    ("ScalewayNetwork", {"cidr": "172.16.0.0/22"}, {"cidr": "172.16.4.0/22"}, "cidr"),
    ("ScalewayNetwork", {"vpc_id": ID}, {"vpc_id": OTHER_ID}, "vpc_id"),
]


@pytest.mark.parametrize(("component", "before", "after", "key"), LOSSES)
def test_an_edit_that_loses_data_is_refused_by_name(component, before, after, key):
    message = refusal(component, before, after)
    assert f"`{key}`" in message
    assert "cluster" in message.partition(" would ")[2]
    assert OPT_IN in message


@pytest.mark.parametrize(("names", "is_refused"), [("shop", False), ("other, shop", False), ("sho,true", True)])
def test_the_opt_in_names_the_component(names, is_refused, monkeypatch):
    monkeypatch.setenv(guard.ALLOW_VARIABLE, names)
    assert bool(refusal("KapsuleControlPlane", {}, {"cni": "calico"}, provider_replaces=True)) == is_refused


@pytest.mark.parametrize(
    ("component", "before", "after", "fix"),
    [
        ("EksControlPlane", {"auto_mode": True}, {}, "Write `auto_mode: false`"),
        ("EksControlPlane", {"upgrade_policy": "standard"}, {}, "Write `upgrade_policy: extended`"),
        ("EksControlPlane", {"zonal_shift": True}, {}, "`zonal_shift: false`"),
        ("EksControlPlane", {"zonal_shift": False}, {}, "Keep the key"),
        ("EksControlPlane", {"cluster_name": "other"}, {}, "Removing `cluster_name` (it was other)"),
        ("EksControlPlane", {"service_cidr": "172.21.0.0/16"}, {}, "Removing `service_cidr`"),
        ("AwsNetwork", {"zones": ZONES[::-1]}, {}, "Removing `zones`"),
        ("KapsuleControlPlane", {"pod_cidr": "100.68.0.0/15"}, {}, "Removing `pod_cidr`"),
        ("ScalewayNetwork", {"cidr": "172.16.0.0/22"}, {}, "Removing `cidr`"),
        ("ScalewayNetwork", {"gateway": {"zone": "fr-par-2"}}, {"gateway": True}, "Removing `gateway.zone`"),
    ],
)
def test_an_edit_that_the_cloud_would_skip_has_no_opt_in(component, before, after, fix, monkeypatch):
    monkeypatch.setenv(guard.ALLOW_VARIABLE, "shop")
    message = refusal(component, before, after)
    assert fix in message
    assert OPT_IN not in message


@pytest.mark.parametrize(
    ("component", "before", "after"),
    [
        ("EksControlPlane", {}, {"encryption": True, "auto_mode": True, "cluster_name": "shop-dev"}),
        ("EksControlPlane", {"encryption": False, "auto_mode": False, "cluster_name": "shop-dev"}, {}),
        ("EksControlPlane", {"encryption": True, "auto_mode": True}, {"encryption": {}, "auto_mode": False}),
        ("EksControlPlane", {}, {"upgrade_policy": "STANDARD", "zonal_shift": True}),
        ("EksControlPlane", {"upgrade_policy": "extended", "zonal_shift": True}, {"zonal_shift": False}),
        ("AwsNetwork", {"zone_count": 2}, {"zones": ZONES, "cidr": "10.0.0.0/255.255.0.0", "nat": "single"}),
        ("AwsNetwork", {"zones": ZONES[:1], "private_cidrs": ["10.0.0.0/19"]}, {}),
        ("KapsuleControlPlane", {"pod_cidr": "100.64.0.0/15"}, {"cni": "Cilium", "type": "kapsule-dedicated-4"}),
        ("ScalewayNetwork", {"private_network_id": ID}, {"private_network_id": f"fr-par/{ID.upper()}"}),
    ],
)
def test_a_respelling_or_an_edit_in_place_passes(component, before, after):
    assert refusal(component, before, after) is None


def test_a_replacement_that_only_the_provider_foresees_is_named_too():
    network = {"network": {"private_network_id": ID}}
    before = gates_of("KapsuleControlPlane", {**network, "type": "kapsule-dedicated-8"})
    after = gates_of("KapsuleControlPlane", network)
    name, backstop = "shop-control-plane-guard", before["shop-control-plane-backstop"]
    assert GateProvider().check(before[name], after[name]).inputs["condition"]["refused"] == []
    with pytest.raises(GateError, match="Changing `type` from kapsule-dedicated-8 to kapsule would replace"):
        GateProvider().diff(name, backstop, {**backstop, "triggers": UNKNOWN})


@pytest.mark.parametrize("secret", [0, 1])
def test_a_secret_value_is_compared_and_never_shown(secret):
    sides = [{"role_arn": ROLE}, {"role_arn": OTHER_ROLE}]
    plain = sides[secret]["role_arn"]
    sides[secret] = lambda: {"role_arn": pulumi.Output.secret(plain)}
    message = refusal("EksControlPlane", *sides)
    assert "Changing `role_arn` would" in message
    assert "arn:aws" not in message
    assert refusal("EksControlPlane", sides[secret], {"role_arn": plain}) is None


def test_a_value_that_the_preview_does_not_know_counts_as_a_change():
    gates = gates_of("EksControlPlane", {"encryption": {"key_arn": KEY}})
    old, backstop = gates["shop-control-plane-guard"], gates["shop-control-plane-backstop"]
    keys = old["condition"]["keys"] | {"encryption": old["condition"]["keys"]["encryption"] | {"value": UNKNOWN}}
    GateProvider().check(old, {**old, "condition": {**old["condition"], "keys": keys}})
    # An unknown value makes the whole of the guard's output unknown.
    news = GateProvider().check(backstop, {**backstop, "condition": UNKNOWN}).inputs
    with pytest.raises(GateError, match="to a value that the preview does not know"):
        GateProvider().diff("id", backstop, news)


class CloudWithAnAlias(_Cloud):
    def call(self, args):
        return {"arn": KEY} if args.token == "aws:kms/getKey:getKey" else super().call(args)


def test_an_alias_stands_for_its_key_which_is_what_eks_reports():
    fields = {"version": "1.34", "encryption": {"key_arn": KEY.replace(":key/", ":alias/")}}
    graph = register(lambda: firstup.EksControlPlane("shop", **fields) and None, cloud=CloudWithAnAlias("aws"))
    assert graph["Cluster:shop"].inputs["encryptionConfig"]["provider"]["keyArn"] == KEY
    assert KEY in graph["RolePolicy:shop-cluster"].inputs["policy"]
    assert graph["shop-control-plane-guard"].inputs["condition"]["keys"]["encryption"]["value"] == KEY


def whole_stack(name, kind):
    def program():
        with stack_guard(name, kind) as opts:
            firstup.AwsNetwork(name, opts=opts)

    graph = register(program)
    assert graph.waits(f"Vpc:{name}", "cluster-guard")
    return graph["cluster-guard"].inputs


@pytest.mark.parametrize(
    ("name", "kind", "edit"), [("store", "eks", "`name` from shop to store"), ("shop", "existing", "`kind` from eks")]
)
def test_another_name_or_kind_for_a_stacks_cluster_is_refused(name, kind, edit, monkeypatch):
    old, new = whole_stack("shop", "eks"), whole_stack(name, kind)
    with pytest.raises(GateError, match=f"(?s)Changing {edit}.* would make another cluster and delete this.*{OPT_IN}"):
        GateProvider().check(old, new)
    monkeypatch.setenv(guard.ALLOW_VARIABLE, "shop")
    assert GateProvider().check(old, new).inputs == new


def test_a_stack_that_made_no_cluster_is_free_to_change():
    new = whole_stack("store", "eks")
    assert GateProvider().check(whole_stack("shop", "existing"), new).inputs == new


@pytest.mark.parametrize(("names", "is_refused"), [("", True), ("other", True), ("shop", False)])
def test_a_stack_with_no_backstop_yet_is_refused_by_its_pools_gate(names, is_refused, monkeypatch):
    monkeypatch.setenv(guard.ALLOW_VARIABLE, names)
    gates = gates_of("KapsuleCluster", {"cni": "calico", "network": {"gateway": True}})
    for name in ("shop-network-guard", "shop-control-plane-guard"):
        GateProvider().check({}, gates[name])
    pool = gates["shop-system-pool"]
    assert StandInBackstop.diff_refusal(pool, {**pool, "condition": UNKNOWN}) is None, "only the pool goes"
    message = StandInBackstop.diff_refusal(pool, {**pool, "condition": UNKNOWN, "access": UNKNOWN})
    assert bool(message) == is_refused
    assert not message or ("`cni`" in message and "gateway" not in message and f"{OPT_IN}." in message)


def test_nothing_that_a_key_reaches_starts_before_the_guard_and_no_pool_before_the_backstops():
    fields = {"version": "1.34", "node_pools": {"system": {}}}
    eks = register(lambda: firstup.EksCluster("shop", encryption=True, logs=True, **fields) and None)
    kapsule = register(lambda: firstup.KapsuleCluster("shop", **fields) and None, cloud=Clouds())
    for label in ("Key:shop", "Role:shop-cluster", "RolePolicy:shop-cluster", "LogGroup:shop"):
        assert eks.waits(label, "shop-control-plane-guard")
    for graph, network, pool in ((eks, "Vpc", "NodeGroup"), (kapsule, "PrivateNetwork", "Pool")):
        assert graph.waits(f"{network}:shop", "shop-network-guard")
        assert graph.waits("Cluster:shop", "shop-control-plane-guard")
        assert graph.waits("shop-network-backstop", "Cluster:shop")
        assert graph.waits(f"{pool}:shop-system", "shop-network-backstop", "shop-control-plane-backstop")
    held = [eks[label] for label in ("Vpc:shop", "Subnet:shop-private-0", "Key:shop", "Role:shop-cluster")]
    held += [eks["Cluster:shop"], kapsule["Cluster:shop"], kapsule["PrivateNetwork:shop"]]
    assert [one.urn for one in held if not one.request.deleteBeforeReplace] == []


@pytest.mark.parametrize("component", ["EksControlPlane", "KapsuleControlPlane"])
@pytest.mark.parametrize("blank", [None, "", []])
def test_an_allow_list_with_no_entries_is_refused(component, blank):
    with pytest.raises(ConfigError, match=r"shop\.endpoint\.allow: "):
        gates_of(component, {"endpoint": {"Allow": blank}})


@pytest.mark.parametrize(("most", "minutes"), [(3, 185), (100, 2610)])
def test_kapsule_gets_the_autoscalers_defaults_and_time_to_upgrade_every_node(most, minutes):
    pools = {"system": {"size": 2}, "work": {"size": 1, "max_size": most, "autoscaled": True}}
    graph = register(lambda: firstup.KapsuleCluster("shop", version="1.34", node_pools=pools) and None, cloud=Clouds())
    cluster = graph["Cluster:shop"]
    assert cluster.request.customTimeouts.update == f"{minutes}m"
    assert cluster.inputs["autoscalerConfig"] == {
        "maxGracefulTerminationSec": 600,
        "skipNodesWithLocalStorage": True,
        "expendablePodsPriorityCutoff": -10,
    }


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("CONFIG_MAP", "API_AND_CONFIG_MAP", None),
        ("API_AND_CONFIG_MAP", "API", None),
        ("API", None, None),
        ("CONFIG_MAP", "API", "one such step at a time"),
        (None, "API_AND_CONFIG_MAP", "EKS moves only"),
        ("API_AND_CONFIG_MAP", "CONFIG_MAP", "EKS moves only"),
        ("API_AND_CONFIG_MAP", None, "would not switch off aws-auth"),
    ],
)
def test_the_authentication_mode_moves_one_step_towards_access_entries(before, after, said):
    found = refusal("EksControlPlane", {"authentication_mode": before}, {"authentication_mode": after})
    assert said in found if said else found is None


def test_the_ip_family_is_fixed():
    assert "ipv6" in refusal("EksControlPlane", {}, {"ip_family": "ipv6"})
