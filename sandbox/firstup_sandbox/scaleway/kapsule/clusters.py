"""The life of a control plane: `creating`, `pool_required` with a kubeconfig that leads nowhere, then `ready`."""

import base64
import datetime
import ipaddress
import threading
import uuid

import yaml

from firstup_sandbox.core import delays, zones
from firstup_sandbox.dns.changes import propagate
from firstup_sandbox.kube.control_plane import ControlPlane
from firstup_sandbox.kube.kubeconfig import one_context
from firstup_sandbox.kube.kubelets import Kubelets
from firstup_sandbox.layout import SCALEWAY_URL
from firstup_sandbox.scaleway import domains, networks
from firstup_sandbox.scaleway.kapsule import balancers, nodes, offers, system
from firstup_sandbox.scaleway.kapsule.model import BASE, REVIEW_PATH, Cluster
from firstup_sandbox.scaleway.model import Call, Json, ScalewayError, invalid, plain_routes, under

VERSIONS = ("1.36.1", "1.35.3", "1.34.3", "1.33.4", "1.32.7", "1.31.12")
_PORT = 6443
_DNS_OFFSET = 10
_SETTINGS = ("name", "description", "tags", "feature_gates", "admission_plugins", "apiserver_cert_sans")
_NESTED = ("auto_upgrade", "autoscaler_config", "open_id_connect_config")
_RANGES = {"pod_cidr": "100.64.0.0/15", "service_cidr": "10.32.0.0/20", "service_dns_ip": "10.32.0.10"}
_AUTOSCALER = {
    "scale_down_disabled": False,
    "scale_down_delay_after_add": "10m",
    "scale_down_unneeded_time": "10m",
    "scale_down_utilization_threshold": 0.5,
    "estimator": "binpacking",
    "expander": "random",
    "ignore_daemonsets_utilization": False,
    "balance_similar_node_groups": False,
    "expendable_pods_priority_cutoff": -10,
    "max_graceful_termination_sec": 600,
    "skip_nodes_with_local_storage": True,
    "log_level": 2,
}
_NO_OIDC = {
    **dict.fromkeys(("issuer_url", "client_id", "username_claim", "username_prefix", "groups_prefix"), ""),
    "groups_claim": [],
    "required_claim": [],
}


def create_cluster(call: Call) -> Json:
    name, region, world = call["name"], call.path["region"], call.world
    network = call.find("private_network", call["private_network_id"])
    if call["cni"] not in system.CNIS:
        raise invalid(f"cni must be one of {', '.join(system.CNIS)}")
    offers.check_settings(call.given, _offered(call["version"]))
    if ipaddress.ip_network(call.given.get("service_cidr") or _RANGES["service_cidr"]).num_addresses <= _DNS_OFFSET:
        raise invalid("service_dns_ip must be in service_cidr")
    cluster_id, domain = str(uuid.uuid4()), f"k8s.{region}.scw.cloud"
    host = f"{cluster_id}.api.{domain}"
    data = {
        "id": cluster_id,
        "type": call.given.get("type") or "kapsule",
        "version": _offered(call["version"]),
        "private_network_id": network.id,
        "cluster_url": f"https://{host}:{_PORT}",
        "dns_wildcard": f"*.{cluster_id}.nodes.{domain}",
        "auto_upgrade": {"enabled": False, "maintenance_window": {"start_hour": 0, "day": "any"}},
        "autoscaler_config": _AUTOSCALER,
        "open_id_connect_config": _NO_OIDC,
        "description": "",
        "feature_gates": [],
        "admission_plugins": [],
        "apiserver_cert_sans": [],
        "commitment_ends_at": datetime.datetime.now(datetime.UTC).isoformat(),
        "iam_nodes_group_id": "",
        "upgrade_available": False,
        "acl_available": True,
        **_RANGES,
        **call.pick("cni", *_RANGES),
    }
    cluster = call.make(Cluster, "cluster", f"kapsule/cluster/{name}", data, acl=_rules([{"ip": "0.0.0.0/0"}]))
    _change_settings(call, cluster)
    if world.names.zone_of(domain) is None:
        world.names.add_zone(domain, negative_ttl=domains.NEGATIVE_TTL, servers=zones.SCALEWAY)
    review_url = f"{SCALEWAY_URL}{REVIEW_PATH}{cluster_id}"
    cluster.control_plane = ControlPlane(
        world, host, service_range=data["service_cidr"], review_url=review_url, port=_PORT
    )
    call.store(cluster).begin("creating", delays.KAPSULE_CREATE, lambda: cluster.become("pool_required"))
    world.background(lambda: _boot(call, cluster))
    return cluster.data


def wake(cluster: Cluster) -> threading.Event:
    """The first pool starts the control plane, and its name then reaches one server after the other."""
    if cluster.awake is None:
        world, plane = cluster.world, cluster.control_plane
        cluster.awake = awake = threading.Event()

        def start() -> None:
            cluster.booted.wait()
            if cluster.awake is awake and (zone := world.names.zone_of(plane.host)):
                record = {(plane.host, "A"): zones.RecordSet((plane.address,))}
                cluster.named = propagate(world, zone, record, delays.KAPSULE_NAME, cluster.subject)
            awake.set()

        seconds = world.draw(delays.KAPSULE_WAKE, cluster.subject)
        cluster.become("updating", delay=seconds)
        world.later(seconds, start)
    return cluster.awake


def update_cluster(call: Call) -> Json:
    cluster = _idle(call)
    offers.check_settings(call.given, cluster.data["version"])
    _change_settings(call, cluster)
    before = cluster.status
    cluster.begin("updating", delays.KAPSULE_UPDATE, lambda: cluster.become(before))
    return cluster.data


def upgrade_cluster(call: Call) -> Json:
    cluster, version = _idle(call), _offered(call["version"])
    old, new = ([int(part) for part in each.split(".")] for each in (cluster.data["version"], version))
    if new <= old or new[1] > old[1] + 1:
        raise invalid(f"the cluster cannot go from {cluster.data['version']} to {version}")
    before = cluster.status

    def finish() -> None:
        cluster.data["version"] = version
        for pool in call.all("pool", cluster_id=cluster.id) if call.given.get("upgrade_pools") else []:
            nodes.upgrade(call, pool, version)
        cluster.become(before)

    cluster.begin("updating", delays.KAPSULE_UPGRADE, finish)
    return cluster.data


def set_type(call: Call) -> Json:
    cluster = _idle(call)
    offers.check_settings(call.given, cluster.data["version"])
    cluster.data["type"] = call["type"]
    return cluster.data


def delete_cluster(call: Call) -> Json:
    cluster: Cluster = call.find("cluster")
    takes_the_rest = str(call.given.get("with_additional_resources")).lower() == "true"

    def finish() -> None:
        cluster.booted.wait()
        nodes.withdraw_dns_name(cluster)
        cluster.kubelets.stop()
        cluster.control_plane.stop()
        for pool in call.all("pool", cluster_id=cluster.id):
            pool.data["status"] = "deleting"
            nodes.forget(call, pool)
        leaving = [balancer.data["name"] for balancer in call.all("lb", cluster_id=cluster.id)]
        balancers.abandon(call, cluster, are_deleted=takes_the_rest)
        cluster.become("deleted")
        del call.api_objects[cluster.id]
        if takes_the_rest:
            networks.collect(call, cluster.data["private_network_id"], leaving)

    if cluster.status != "deleting":
        cluster.begin("deleting", delays.KAPSULE_DELETE, finish)
    return cluster.data


def get_kubeconfig(call: Call) -> Json:
    cluster: Cluster = call.find("cluster")
    authority = base64.b64encode(cluster.control_plane.authority.encode()).decode()
    server = {"server": cluster.data["cluster_url"], "certificate-authority-data": authority}
    config = one_context(cluster.name, server, {"token": cluster.token})
    content = base64.b64encode(yaml.safe_dump(config).encode()).decode()
    return {"name": "kubeconfig.yaml", "content_type": "application/octet-stream", "content": content}


def set_acl(call: Call) -> Json:
    cluster: Cluster = call.find("cluster")
    cluster.acl = _rules(call.given.get("acls") or [])
    call.world.journal.record(cluster.subject, "allow-list set", rules=call.given.get("acls"))
    return {"rules": cluster.acl}


def _rules(given: list[Json]) -> list[Json]:
    return [{"id": str(uuid.uuid4()), "description": "", **rule} for rule in given]


def _boot(call: Call, cluster: Cluster) -> None:
    cluster.control_plane.start()
    cluster.kubelets = Kubelets(cluster.world, cluster.control_plane.admin, cluster.name)
    for manifest in system.manifests(cluster.data["cni"]):
        cluster.control_plane.admin.apply(manifest, system.FIELD_MANAGER)
    balancers.start_controller(call, cluster)
    cluster.booted.set()


def _change_settings(call: Call, cluster: Cluster) -> None:
    cluster.data |= call.pick(*_SETTINGS)
    for key, given in call.pick(*_NESTED).items():
        changes = {"enabled" if name == "enable" else name: value for name, value in given.items() if _is_set(value)}
        cluster.data[key] = cluster.data.get(key, {}) | changes


def _is_set(value: object) -> bool:
    """An enum that is not set comes as `unknown_...`."""
    return value is not None and not str(value).startswith("unknown_")


def _idle(call: Call) -> Cluster:
    cluster: Cluster = call.find("cluster")
    if cluster.status not in ("ready", "pool_required"):
        raise ScalewayError(409, "transient_state", f"the cluster is {cluster.status}")
    return cluster


def _offered(version: str) -> str:
    """Patch releases come and go, so any of an offered minor is taken."""
    if version.count(".") != 2 or not any(each.startswith(version.rpartition(".")[0] + ".") for each in VERSIONS):
        raise invalid(f"version must be one of {', '.join(VERSIONS)}")
    return version


def _version(call: Call, name: str) -> Json:
    """The sandbox has no calendar, so no version is ever deprecated."""
    return {
        "name": name,
        "label": f"Kubernetes {name}",
        "available_cnis": list(system.CNIS),
        "available_container_runtimes": ["containerd"],
        "available_feature_gates": list(offers.feature_gates(name)),
        "available_admission_plugins": list(offers.ADMISSION_PLUGINS),
        "available_kubelet_args": offers.KUBELET_ARGS,
        **dict.fromkeys(("released_at", "deprecated_at", "end_of_life_at")),
        **call.place,
    }


ROUTES = under(
    BASE,
    {
        **plain_routes("/clusters", "cluster"),
        "GET /clusters": lambda call: call.listing("cluster", "clusters", "name", "project_id", "private_network_id"),
        "POST /clusters": create_cluster,
        "PATCH /clusters/{id}": update_cluster,
        "DELETE /clusters/{id}": delete_cluster,
        "POST /clusters/{id}/upgrade": upgrade_cluster,
        "POST /clusters/{id}/set-type": set_type,
        "GET /clusters/{id}/kubeconfig": get_kubeconfig,
        "GET /clusters/{id}/acls": lambda call: call.page("rules", call.find("cluster").acl),
        "PUT /clusters/{id}/acls": set_acl,
        "GET /versions": lambda call: {"versions": [_version(call, name) for name in VERSIONS]},
        "GET /versions/{id}": lambda call: _version(call, _offered(call.path["id"])),
    },
)
