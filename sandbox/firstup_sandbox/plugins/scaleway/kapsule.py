"""Kapsule clusters, pools and allow-lists."""

import base64

import yaml

from firstup_sandbox.plugins.provider import Call, Difference, ProviderError
from firstup_sandbox.plugins.scaleway.resource import Resource
from firstup_sandbox.plugins.scaleway.session import bare, snake_keys
from firstup_sandbox.plugins.values import UNKNOWN, Properties, dig, pick

_BASE = "/k8s/v1/regions/{}"
_GIGABYTE = 10**9
# What the real provider sends for a cluster with no `autoscalerConfig`, and its schema's defaults inside one.
_AUTOSCALER_ZEROS = {
    "expendablePodsPriorityCutoff": 0,
    "maxGracefulTerminationSec": 0,
    "skipNodesWithLocalStorage": False,
}
_AUTOSCALER_DEFAULTS = {"expendablePodsPriorityCutoff": -10, "maxGracefulTerminationSec": 600}


class Cluster(Resource):
    """Its create returns at `pool_required`."""

    types = ("scaleway:kubernetes/cluster:Cluster", "scaleway:index/kubernetesCluster:KubernetesCluster")
    collection = f"{_BASE}/clusters"
    plain = ("name", "tags", "type", "description", "cni", "podCidr", "serviceCidr", "featureGates", "admissionPlugins")
    replaced_on = ("cni", "podCidr", "serviceCidr", "serviceDnsIp", "privateNetworkId")
    computed = ("apiserverUrl", "wildcardDns", "kubeconfigs", "status", "type", "podCidr", "serviceCidr")
    defaults = {"upgradePools": True}
    minutes = 15

    def check(self, call: Call) -> Properties:
        version, upgrades = call.inputs["version"], dig(call.inputs, "autoUpgrade.enable")
        if UNKNOWN not in (version, upgrades) and (version.count(".") == 1) != bool(upgrades):
            raise ProviderError("minor version x.y must be used if, and only if, auto upgrade is enabled")
        return super().check(call)

    def diff(self, call: Call) -> Difference:
        """Scaleway offers a cluster only the larger types, and the real provider replaces it for any other."""
        found = super().diff(call)
        if "type" in found.changed and not _is_larger(call.inputs["type"], call.state["type"]):
            return Difference(found.changed, [*found.replaces, "type"], "__defaults" not in call.inputs)
        return found

    def body(self, inputs: Properties) -> Properties:
        body = super().body(inputs) | {"private_network_id": bare(inputs.get("privateNetworkId"))}
        if "autoscalerConfig" in inputs:
            body["autoscaler_config"] = snake_keys(_AUTOSCALER_DEFAULTS | inputs["autoscalerConfig"])
        if auto := inputs.get("autoUpgrade"):
            window = {"day": auto["maintenanceWindowDay"], "start_hour": auto["maintenanceWindowStartHour"]}
            body["auto_upgrade"] = {"enable": auto["enable"], "maintenance_window": window}
        return body

    def post(self, call: Call, place: str) -> Properties:
        body = self.body(call.inputs)
        body["version"] = self._release(place, call.inputs["version"])
        body["autoscaler_config"] = snake_keys(_AUTOSCALER_ZEROS) | body.get("autoscaler_config", {})
        return self.session.request("POST", self.collection.format(place), body)

    def change(self, call: Call) -> None:
        request, path = self.session.request, self.path(call.id)
        self.settle(call, call.id)
        if call.inputs.get("type", call.state["type"]) != call.state["type"]:
            request("POST", f"{path}/set-type", pick(call.inputs, "type"))
        super().change(call)
        self.settle(call, call.id)
        version = self._release(call.state["region"], call.inputs["version"])
        if call.inputs["version"] != call.old_inputs["version"] and version != self.get(call.id)["version"]:
            request("POST", f"{path}/upgrade", {"version": version, "upgrade_pools": call.inputs["upgradePools"]})
            self.settle(call, call.id)
            self.wait(
                call, lambda: all(pool["status"] != "upgrading" for pool in request("GET", f"{path}/pools")["pools"])
            )

    def remove(self, call: Call) -> None:
        the_rest = str(call.inputs["deleteAdditionalResources"]).lower()
        self.session.request("DELETE", self.path(call.id), with_additional_resources=the_rest)

    def describe(self, live: Properties, call: Call) -> Properties:
        file = self.session.request("GET", f"{self.path(live['region'] + '/' + live['id'])}/kubeconfig")
        config = yaml.safe_load(text := base64.b64decode(file["content"]).decode())
        kubeconfig = {
            "configFile": text,
            "host": live["cluster_url"],
            "token": config["users"][0]["user"]["token"],
            "clusterCaCertificate": config["clusters"][0]["cluster"]["certificate-authority-data"],
        }
        return super().describe(live, call) | {
            "version": live["version"].rpartition(".")[0] if live["auto_upgrade"]["enabled"] else live["version"],
            "apiserverUrl": live["cluster_url"],
            "wildcardDns": live["dns_wildcard"],
            "kubeconfigs": [kubeconfig],
        }

    def _release(self, region: str, version: str) -> str:
        if version.count(".") == 2:
            return version
        offered = self.session.request("GET", f"{_BASE.format(region)}/versions")["versions"]
        return next((each["name"] for each in offered if each["name"].startswith(f"{version}.")), version)


def _is_larger(new: str, old: str) -> bool:
    (family, _, size), (old_family, _, old_size) = (each.partition("-dedicated-") for each in (new, old))
    return family == old_family and int(size or 0) > int(old_size or 0)


class Pool(Resource):
    """Its create returns when the pool is ready, with whichever nodes the API lists by then."""

    types = ("scaleway:kubernetes/pool:Pool", "scaleway:index/kubernetesNodePool:KubernetesNodePool")
    collection = f"{_BASE}/pools"
    plain = ("name", "tags", "autoscaling", "autohealing", "minSize", "maxSize", "publicIpDisabled", "rootVolumeType")
    replaced_on = (
        *("clusterId", "name", "nodeType", "zone", "containerRuntime", "placementGroupId"),
        *("rootVolumeType", "rootVolumeSizeInGb", "publicIpDisabled"),
    )
    computed = (
        *("nodes", "status", "currentSize", "version", "zone", "minSize", "maxSize"),
        *("rootVolumeType", "rootVolumeSizeInGb", "securityGroupId"),
    )
    defaults = {"waitForPoolReady": True, "autoscaling": False, "autohealing": False}
    minutes = 30

    def body(self, inputs: Properties) -> Properties:
        body = super().body(inputs) | snake_keys(pick(inputs, "size", "nodeType", "kubeletArgs"))
        body["security_group_id"] = bare(inputs.get("securityGroupId"))
        body["placement_group_id"] = bare(inputs.get("placementGroupId"))
        body |= {"labels": inputs.get("labels", {}), "taints": inputs.get("taints", [])}
        if "rootVolumeSizeInGb" in inputs:
            body["root_volume_size"] = inputs["rootVolumeSizeInGb"] * _GIGABYTE
        return body | ({"upgrade_policy": snake_keys(inputs["upgradePolicy"])} if "upgradePolicy" in inputs else {})

    def post(self, call: Call, place: str) -> Properties:
        cluster = f"{_BASE.format(place)}/clusters/{bare(call.inputs['clusterId'])}"
        self.wait(call, lambda: self.session.request("GET", cluster)["status"] != "creating")
        body = self.body(call.inputs) | {"zone": call.inputs.get("zone", self.session.zone)}
        # Groups are not modelled, so the zone in an ID stands in for Scaleway's search of the pool's zone.
        for group in pick(call.inputs, "placementGroupId", "securityGroupId").values():
            if (zone := group.rpartition("/")[0]) and not body["zone"].startswith(zone):
                raise ProviderError(f"resource with ID {bare(group)} is not found in {body['zone']}")
        # The real provider cannot tell a 0 here from a key that is not set, so Scaleway's default applies.
        body["upgrade_policy"] = {key: value or None for key, value in body.get("upgrade_policy", {}).items()}
        body["min_size"] = body.get("min_size") or min(body["size"], 1)
        return self.session.request("POST", f"{cluster}/pools", body)

    def settle(self, call: Call, resource_id: str) -> None:
        if call.inputs["waitForPoolReady"]:
            super().settle(call, resource_id)
            if (status := self.get(resource_id)["status"]) != "ready":
                raise ProviderError(f"pool {bare(resource_id)} has state {status}, wants ready")

    def change(self, call: Call) -> None:
        request, path, body = self.session.request, self.path(call.id), self.body(call.inputs)
        before = self.body(call.old_inputs).get("upgrade_policy", {})
        policy = {key: None if before.get(key) == new else new for key, new in body.get("upgrade_policy", {}).items()}
        is_resized = not call.inputs["autoscaling"] and call.inputs["size"] != call.state["size"]
        live = request("PATCH", path, body | {"upgrade_policy": policy} | ({} if is_resized else {"size": None}))
        for key in ("labels", "taints"):
            if call.inputs.get(key) != call.old_inputs.get(key):
                request("PUT", f"{path}/set-{key}", pick(body, key))
        if "version" in call.inputs and "version" in call.ignored:
            return
        # It compares with the version in the state, which a cluster's upgrade leaves behind until a refresh.
        cluster = f"{_BASE.format(live['region'])}/clusters/{live['cluster_id']}"
        if (version := call.inputs.get("version") or request("GET", cluster)["version"]) != call.state["version"]:
            request("POST", f"{path}/upgrade", {"version": version})

    def describe(self, live: Properties, call: Call) -> Properties:
        path = f"{_BASE.format(live['region'])}/clusters/{live['cluster_id']}/nodes"
        listed = self.session.request("GET", path, pool_id=live["id"], page_size=1000)["nodes"]
        nodes = [pick(node, "id", "name", "status") | {"publicIp": node["public_ip_v4"] or ""} for node in listed]
        size = {} if live["autoscaling"] else {"size": live["size"]}
        disk = {"rootVolumeSizeInGb": live["root_volume_size"] // _GIGABYTE}
        return super().describe(live, call) | {"nodes": nodes, "currentSize": live["size"], **size, **disk}


class Acl(Resource):
    """It has its cluster's id."""

    types = ("scaleway:kubernetes/acl:Acl",)
    collection = Cluster.collection
    replaced_on = ("clusterId",)
    is_named = False

    def create(self, call: Call) -> tuple[str, Properties]:
        cluster, region = call.inputs["clusterId"], call.inputs.get("region") or self.session.region
        if not cluster.startswith(f"{region}/"):
            raise ProviderError(f'given cluster_id {cluster} has different locality than the resource "{region}"')
        self.settle(call, cluster)
        self._set(cluster, call.inputs.get("aclRules", []))
        return cluster, call.inputs | self.read_live(call, cluster)

    def change(self, call: Call) -> None:
        self._set(call.id, call.inputs.get("aclRules", []))

    def delete(self, call: Call) -> None:
        if self.read(call):
            self._set(call.id, [{"ip": "0.0.0.0/0"}])

    def describe(self, live: Properties, call: Call) -> Properties:
        return pick(live, "region")

    def _set(self, cluster: str, rules: list[Properties]) -> None:
        self.session.request("PUT", f"{self.path(cluster)}/acls", {"acls": list(map(snake_keys, rules))})
