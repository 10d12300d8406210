"""Recognising the software behind a Helm release, a managed add-on or a plain workload."""

import json
import re
from typing import Any

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, is_false, is_true
from firstup_policies.stack import catalog, types
from firstup_policies.stack.clusters import Cluster

INSTALLERS = (types.ADDON, types.RELEASE)
_ARCHIVE_OR_TAG = re.compile(r"(-v?\d+\.\d+[\w.+-]*)?\.(tgz|tar\.gz)$|[:@].*$")


def name_of(resource: Resource) -> str:
    """Its name in the catalog's spelling; empty if that cannot be read."""
    if resource.type == types.ADDON:
        name = resource.text("addonName")
    elif resource.type == types.RELEASE:
        name = _chart_name(resource)
    else:
        name = resource.text("metadata", "name")
        if name not in catalog.CATALOG and name not in catalog.ALIASES:
            name = resource.text("metadata", "labels", "app.kubernetes.io/name") or name
    return catalog.ALIASES.get(name, name)


def _chart_name(release: Resource) -> str:
    """A chart is given by name, as repository/name, by OCI or archive URL, or by a local path."""
    chart = release.text("chart").partition("?")[0].replace("\\", "/").rstrip("/")
    name = _ARCHIVE_OR_TAG.sub("", chart.rpartition("/")[2])
    if name == "base" and "istio" in chart + release.text("repositoryOpts", "repo"):
        return "istio-base"
    return name


def installed(cluster: Cluster) -> dict[str, list[Resource]]:
    """What installs each piece of software. A rendered chart is known by its workloads."""
    if cluster.software is None:
        cluster.software = {}
        for resource in cluster.of_type(*INSTALLERS, types.DEPLOYMENT, types.DAEMON_SET):
            cluster.software.setdefault(name_of(resource), []).append(resource)
        cluster.software.pop("", None)
    return cluster.software


def cnis(cluster: Cluster) -> list[Resource]:
    return [r for name, known in catalog.CATALOG.items() if known.is_cni for r in installed(cluster).get(name, ())]


def serving(cluster: Cluster, group: str) -> list[Resource]:
    """The add-ons and releases of software that is known to own an API group."""
    return [r for r in cluster.of_type(*INSTALLERS) if group in catalog.lookup(name_of(r)).api_groups]


def settings(resource: Resource) -> Any:
    """A release's values or an add-on's configuration; HIDDEN where they cannot be read."""
    if resource.type == types.RELEASE:
        return resource.get("values")
    source = resource.get("configurationValues")
    if type(source) is not str:
        return source
    try:
        return json.loads(source)
    except ValueError:
        import yaml

        try:
            return yaml.safe_load(source)
        except yaml.YAMLError:
            return HIDDEN


def setting(resource: Resource, path: str) -> Any:
    """One value by its dotted path. It is HIDDEN if a values file, which the graph does not hold, may set it."""
    value = dig(settings(resource), *path.split("."))
    return HIDDEN if value is None and resource.get("valueYamlFiles") else value


def is_on(resource: Resource, path: str) -> bool:
    """Whether a switch that is on by default is evidently left on."""
    value = setting(resource, path)
    return value is not HIDDEN and not is_false(value)


def installs_crds(installer: Resource) -> bool | None:
    """Whether an installer of known software brings its CRDs; None if its values cannot be read."""
    software = catalog.lookup(name_of(installer))
    switches = [setting(installer, path) for path in software.crd_switches]
    if not software.crds_by_default and installer.type == types.RELEASE:
        return any(map(is_true, switches)) or (None if HIDDEN in switches else False)
    # `skipCrds` leaves out a chart's crds folder. CRDs behind a switch, or in a chart of their own, are templates.
    if is_true(installer.get("skipCrds")) and not switches and software.waits_for_pods:
        return False
    return not any(map(is_false, switches))
