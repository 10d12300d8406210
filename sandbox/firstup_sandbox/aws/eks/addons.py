"""The life of a managed add-on."""

import json
import re
import time
from http import HTTPStatus

import yaml

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks import addon_catalog, addon_schemas, pod_identity
from firstup_sandbox.aws.eks.addon_health import Health
from firstup_sandbox.aws.eks.clusters import DEFAULT_VERSION
from firstup_sandbox.aws.eks.model import Addon, Call, Cluster, find, invalid, minor, require_new
from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import KubeError

_SETTINGS = ("addonVersion", "configurationValues", "serviceAccountRoleArn")


def create_addon(call: Call) -> Json:
    cluster, name = call.running_cluster, call["addonName"]
    require_new(cluster.addons, "add-on", name)
    description = {
        "addonName": name,
        "addonVersion": addon_catalog.versions(name, cluster.description["version"])[-1],
        "namespaceConfig": {"namespace": "kube-system"},
        "status": "CREATING",
        "health": {"issues": []},
        **call.given(*_SETTINGS, "namespaceConfig"),
        **cluster.describe_child("addonArn", "addon", name, call.parameters),
    }
    addon = Addon(world=call.world, subject=f"eks/addon/{cluster.name}/{name}", description=description)
    _install(call, addon, _render(cluster, description), None)
    cluster.addons[name] = addon
    return {"addon": description}


def describe_addon(call: Call) -> Json:
    return {"addon": _addon(call).description}


def list_addons(call: Call) -> Json:
    return {"addons": sorted(call.cluster.addons)}


def update_addon(call: Call) -> Json:
    addon = _addon(call)
    addon.require_idle()
    changes = {**call.given(*_SETTINGS), "modifiedAt": time.time()}
    manifests = _render(call.cluster, addon.description | changes)
    addon.description.update(changes)
    update = call.cluster.open_update("AddonUpdate")
    _install(call, addon, manifests, update)
    return {"update": update}


def delete_addon(call: Call) -> Json:
    cluster, addon = call.cluster, _addon(call)

    def finish() -> None:
        if call.get("preserve") != "true" and not cluster.is_going:
            _uninstall(cluster, addon)
        pod_identity.replace_owned(cluster, addon, [])
        addon.become("DELETED")
        del cluster.addons[call["addonName"]]

    if not addon.is_going:
        addon.begin("DELETING", delays.ADDON_DELETE, finish)
    return {"addon": addon.description}


def describe_addon_versions(call: Call) -> Json:
    kubernetes = call.get("kubernetesVersion", DEFAULT_VERSION)

    def describe(name: str) -> Json:
        versions = addon_catalog.versions(name, kubernetes)
        listed = [
            {
                "addonVersion": version,
                "architecture": ["amd64", "arm64"],
                "compatibilities": [{"clusterVersion": kubernetes, "defaultVersion": version == versions[-1]}],
            }
            for version in versions
        ]
        return {"addonName": name, "addonVersions": listed}

    return {"addons": list(map(describe, [call["addonName"]] if call.get("addonName") else addon_catalog.CATALOG))}


def describe_addon_configuration(call: Call) -> Json:
    schema = addon_schemas.schema_of(call["addonName"])
    return {**call.given("addonName", "addonVersion"), "configurationSchema": json.dumps(schema)}


def _addon(call: Call) -> Addon:
    return find(call.cluster.addons, "add-on", call["addonName"])


def _render(cluster: Cluster, description: Json) -> list[Json]:
    name, version = description["addonName"], description["addonVersion"]
    parts = re.fullmatch(r"v\d+\.(\d+)\.\d+-eksbuild\.\d+", version)
    if not parts or (name == "kube-proxy" and int(parts[1]) > minor(cluster.description["version"])):
        raise invalid(f"Addon version specified is not supported: {version}")
    try:
        values = yaml.safe_load(description.get("configurationValues", "")) or {}
    except yaml.YAMLError:
        values = None
    if not isinstance(values, dict):
        raise invalid("ConfigurationValue provided in request is not supported: it must be a JSON or YAML object.")
    addon_schemas.validate(name, values)
    return addon_catalog.manifests(name, version, values, description["namespaceConfig"]["namespace"])


def _install(call: Call, addon: Addon, manifests: list[Json], update: Json | None) -> None:
    cluster, resolution = call.cluster, call.get("resolveConflicts", "NONE")
    if "podIdentityAssociations" in call.parameters:
        pod_identity.replace_owned(cluster, addon, call["podIdentityAssociations"])
    addon.manifests = manifests
    addon.revision += 1
    if identity := _identity(addon):  # A pod keeps the identity that it was admitted with, so EKS replaces the pods.
        manifests[0]["spec"]["template"]["metadata"]["annotations"] = {"eks.amazonaws.com/identity": identity}
    try:
        for companion in _supporting_objects(addon):
            _apply(cluster, companion, resolution)
        health = Health(cluster, addon, [_apply(cluster, manifest, resolution) for manifest in manifests])
    except KubeError as error:
        code = "ConfigurationConflict" if error.status == HTTPStatus.CONFLICT else "AdmissionRequestDenied"
        addon.report(code, str(error))
        addon.become("UPDATE_FAILED" if update else "CREATE_FAILED", hazard="addon-refused", reason=str(error))
        if update:
            update.update(status="Failed", errors=[{"errorCode": code, "errorMessage": str(error)}])
        return

    def finish() -> None:
        health.settle()
        if update:
            update["status"] = "Successful"
        health.follow()

    addon.begin("UPDATING" if update else "CREATING", delays.ADDON_INSTALL, finish)


def _identity(addon: Addon) -> str:
    roles = [addon.description.get("serviceAccountRoleArn", ""), *addon.description.get("podIdentityAssociations", [])]
    return " ".join(roles).strip()


def _supporting_objects(addon: Addon) -> list[Json]:
    spec = addon.description
    namespace = spec["namespaceConfig"]["namespace"]
    return addon_catalog.supporting_objects(spec["addonName"], spec.get("serviceAccountRoleArn"), namespace)


def _apply(cluster: Cluster, manifest: Json, resolution: str) -> int:
    admin = cluster.control_plane.admin
    if not admin.get(f"/api/v1/namespaces/{manifest['metadata']['namespace']}"):
        admin.request("POST", "/api/v1/namespaces", {"metadata": {"name": manifest["metadata"]["namespace"]}})
    try:
        live = admin.apply(manifest, addon_catalog.FIELD_MANAGER, force=resolution == "OVERWRITE")
    except KubeError as error:
        if not (error.status == HTTPStatus.CONFLICT and resolution == "PRESERVE"):
            raise
        live = admin.request("GET", admin.path_of(manifest))
    return int(live["metadata"].get("generation", 0))


def _uninstall(cluster: Cluster, addon: Addon) -> None:
    admin = cluster.control_plane.admin
    for manifest in addon.manifests + _supporting_objects(addon):
        admin.delete(admin.path_of(manifest))
