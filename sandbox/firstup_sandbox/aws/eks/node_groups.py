"""The life of a managed node group."""

import contextlib
import json
from collections.abc import Callable

from botocore.exceptions import ClientError

from firstup_sandbox.aws import leftovers
from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks import access, machines, node_rules, prerequisites
from firstup_sandbox.aws.eks.model import Call, Cluster, NodeGroup, find, invalid, minor, require_new
from firstup_sandbox.core import delays
from firstup_sandbox.kube import disruption
from firstup_sandbox.kube.client import KubeError

_MAX_NAME_LENGTH = 63
_EVICTION_SECONDS, _ROLL_EVICTION_SECONDS = 300, 900
_EVICTION_FAILURE = "Reached max retries while trying to evict pods from nodes in node group"


def create_nodegroup(call: Call) -> Json:
    cluster, name = call.running_cluster, call["nodegroupName"]
    require_new(cluster.node_groups, "node group", name)
    if len(name) > _MAX_NAME_LENGTH:
        raise invalid(f"The nodegroup name must have at most {_MAX_NAME_LENGTH} characters.")
    prerequisites.require_role(cluster.client("iam"), call["nodeRole"], "ec2.amazonaws.com")
    subnets = prerequisites.require_subnets(cluster.client("ec2"), call["subnets"])
    if subnets[0]["VpcId"] != cluster.description["resourcesVpcConfig"]["vpcId"]:
        raise invalid("The subnets must belong to the cluster's VPC.")
    template = call.get("launchTemplate")
    if template and "diskSize" in call.parameters:
        raise invalid("Disk size must be specified within the launch template.")
    if call.get("amiType") == "CUSTOM" and (given := call.given("version", "releaseVersion")):
        raise invalid(f"You cannot specify the field {next(iter(given))} when using custom AMIs.")
    description = {
        "status": "CREATING",
        "version": cluster.description["version"],
        "amiType": "AL2023_x86_64_STANDARD",
        "capacityType": "ON_DEMAND",
        "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 2},
        "updateConfig": {"maxUnavailable": 1},
        "labels": {},
        "taints": [],
        "health": {"issues": []},
        "resources": {"autoScalingGroups": [{"name": f"eks-{name}"}]},
        **({} if template else {"diskSize": 20, "instanceTypes": ["t3.medium"]}),
        **{key: value for key, value in call.parameters.items() if key != "clientRequestToken"},
        **({"launchTemplate": _resolve_template(cluster, template)} if template else {}),
        **cluster.describe_child("nodegroupArn", "nodegroup", name, call.parameters),
    }
    description.setdefault("releaseVersion", _release(description["version"]))
    _validate(cluster, description)
    group = NodeGroup(world=call.world, subject=f"eks/nodegroup/{cluster.name}/{name}", description=description)
    cluster.node_groups[name] = group
    access.admit_nodes(cluster, call["nodeRole"])
    _write_aws_auth(cluster, call["nodeRole"])

    def finish() -> None:
        if problem := _resize(cluster, group):
            is_template = problem.startswith(node_rules.BAD_USER_DATA)
            group.report("Ec2LaunchTemplateInvalidConfiguration" if is_template else "NodeCreationFailure", problem)
        group.become("CREATE_FAILED" if problem else "ACTIVE")

    has_nodes = description["scalingConfig"]["desiredSize"]
    group.begin("CREATING", delays.NODE_BOOT if has_nodes else delays.NODE_GROUP_UPDATE, finish)
    return {"nodegroup": description}


def describe_nodegroup(call: Call) -> Json:
    return {"nodegroup": _group(call).description}


def list_nodegroups(call: Call) -> Json:
    return {"nodegroups": sorted(call.cluster.node_groups)}


def update_nodegroup_config(call: Call) -> Json:
    cluster, group = call.cluster, _group(call)
    old, labels, taints = dict(group.description), call.get("labels", {}), call.get("taints", {})
    added = taints.get("addOrUpdateTaints", [])
    dropped = {(taint["key"], taint["effect"]) for taint in added + taints.get("removeTaints", [])}
    label_patch = dict.fromkeys(labels.get("removeLabels", [])) | labels.get("addOrUpdateLabels", {})
    changes = {
        **call.given("updateConfig", "nodeRepairConfig"),
        "scalingConfig": old["scalingConfig"] | call.get("scalingConfig", {}),
        "labels": {key: value for key, value in (old["labels"] | label_patch).items() if value is not None},
        "taints": [taint for taint in old["taints"] if (taint["key"], taint["effect"]) not in dropped] + added,
    }

    def apply() -> str | None:
        patch = {"metadata": {"labels": label_patch}, "spec": {"taints": machines.kubernetes_taints(changes["taints"])}}
        for name in group.nodes if labels or taints else ():
            with contextlib.suppress(KubeError):  # The user may have deleted the Node.
                cluster.control_plane.admin.patch(f"/api/v1/nodes/{name}", patch)
        return _resize(cluster, group)

    grows = changes["scalingConfig"]["desiredSize"] > len(group.nodes)
    return _update(
        cluster, group, "ConfigUpdate", delays.NODE_BOOT if grows else delays.NODE_GROUP_UPDATE, changes, apply
    )


def update_nodegroup_version(call: Call) -> Json:
    cluster, group = call.cluster, _group(call)
    version = call.get("version", cluster.description["version"])
    if minor(version) < minor(group.description["version"]):
        raise invalid(f"A node group cannot go back from {group.description['version']} to {version}.")
    changes = {"version": version, "releaseVersion": call.get("releaseVersion", _release(version))}
    if template := call.get("launchTemplate"):
        changes["launchTemplate"] = _resolve_template(cluster, template)

    def roll() -> str | None:
        old = list(group.nodes)
        if problem := machines.bring_up(cluster, group, len(old)):
            return problem
        for index, batch in enumerate(_batches(group.description["updateConfig"], old)):
            if index:
                call.world.clock.sleep(call.world.draw(delays.NODE_ROLL, group.subject))
            if group.is_going:
                break
            held = disruption.evict_all(call.world, cluster.control_plane.admin, batch, _ROLL_EVICTION_SECONDS)
            if held and not call.get("force"):
                return f"{_EVICTION_FAILURE} {call['nodegroupName']}"
            _remove(cluster, group, batch)
        return None

    return _update(
        cluster, group, "VersionUpdate", delays.NODE_ROLL if group.nodes else delays.NODE_GROUP_UPDATE, changes, roll
    )


def delete_nodegroup(call: Call) -> Json:
    cluster, group = call.cluster, _group(call)

    def finish() -> None:
        role = group.description["nodeRole"]
        if missing := prerequisites.missing_node_policies(cluster, role) if had_joined else None:
            reason = f"the role lost {', '.join(missing)} while its nodes ran, so they leave network interfaces behind"
            call.world.journal.record(group.subject, "leaked", hazard="role-without-policies", reason=reason)
        leaks = missing or leftovers.leaks(call.world, group.subject)
        for host in {each.subnet["SubnetId"]: each for each in hosts if leaks}.values():
            instance = host.provider_id.rpartition("/")[2]
            leftovers.leave_interface(call.world, cluster.scope, cluster.name, host.subnet["SubnetId"], instance)
        _terminate(cluster, group, list(group.nodes))
        group.become("DELETED")
        del cluster.node_groups[call["nodegroupName"]]

    had_joined = group.status == "ACTIVE" and bool(group.nodes)
    has_vpc_cni = cluster.kubelets.mirror.get("DaemonSet", "aws-node", "kube-system") is not None
    hosts = [cluster.hosts[name] for name in group.nodes] if has_vpc_cni else []
    if not group.is_going:
        group.begin("DELETING", delays.NODE_GROUP_DELETE, finish)
    return {"nodegroup": group.description}


def _group(call: Call) -> NodeGroup:
    return find(call.cluster.node_groups, "node group", call["nodegroupName"])


def _validate(cluster: Cluster, spec: Json) -> None:
    sizes = spec["scalingConfig"]
    if not 0 <= sizes["minSize"] <= sizes["desiredSize"] <= sizes["maxSize"]:
        raise invalid(f"The desired size must lie between the minimum and the maximum: {sizes}")
    if minor(spec["version"]) > minor(cluster.description["version"]):
        raise invalid(
            f"Nodegroup version {spec['version']} is ahead of the cluster's {cluster.description['version']}."
        )
    node_rules.validate(spec, node_rules.template_data(cluster.client("ec2"), spec))
    if not all(map(machines.is_valid_taint, spec["taints"])):
        raise invalid("A taint needs a key, and the effect NO_SCHEDULE, NO_EXECUTE or PREFER_NO_SCHEDULE.")


def _update(
    cluster: Cluster, group: NodeGroup, kind: str, delay: delays.Delay, changes: Json, apply: Callable[[], str | None]
) -> Json:
    group.require_idle()
    _validate(cluster, group.description | changes)
    update = cluster.open_update(kind)
    group.description.update(changes)

    def finish() -> None:
        if problem := apply():
            code = "PodEvictionFailure" if problem.startswith(_EVICTION_FAILURE) else "NodeCreationFailure"
            update["errors"] = [{"errorCode": code, "errorMessage": problem}]
        group.become("ACTIVE")
        update["status"] = "Failed" if problem else "Successful"

    group.begin("UPDATING", delay, finish)
    return {"update": update}


def _resize(cluster: Cluster, group: NodeGroup) -> str | None:
    wanted = group.description["scalingConfig"]["desiredSize"]
    _terminate(cluster, group, group.nodes[wanted:])
    return machines.bring_up(cluster, group, wanted - len(group.nodes)) if wanted > len(group.nodes) else None


def _batches(limit: Json, names: list[str]) -> list[list[str]]:
    size = limit.get("maxUnavailable") or max(1, len(names) * limit.get("maxUnavailablePercentage", 0) // 100)
    return [names[start : start + size] for start in range(0, len(names), size)]


def _terminate(cluster: Cluster, group: NodeGroup, names: list[str]) -> None:
    """A delete and a scale-down end the nodes after five minutes of evicting, whatever the budgets say."""
    held = disruption.evict_all(cluster.world, cluster.control_plane.admin, names, _EVICTION_SECONDS)
    lives_on = any(not each.is_going for each in list(cluster.node_groups.values()))
    disruption.report_ended(cluster.world, group.subject, held, cluster_lives_on=lives_on)
    _remove(cluster, group, names)


def _remove(cluster: Cluster, group: NodeGroup, names: list[str]) -> None:
    for name in filter(group.nodes.__contains__, names):  # A delete may have overtaken an update.
        group.nodes.remove(name)
        cluster.kubelets.leave(name)


def _resolve_template(cluster: Cluster, given: Json) -> Json:
    query = {"LaunchTemplateIds": [given["id"]]} if "id" in given else {"LaunchTemplateNames": [given.get("name", "")]}
    try:
        (found,) = cluster.client("ec2").describe_launch_templates(**query)["LaunchTemplates"]
    except (ClientError, ValueError):
        raise invalid(f"The launch template {given} does not exist.") from None
    aliases = {"$Latest": found["LatestVersionNumber"], "$Default": found["DefaultVersionNumber"]}
    asked = given.get("version", "$Default")
    version = str(aliases.get(asked, asked))
    if not version.isdigit() or not 1 <= int(version) <= found["LatestVersionNumber"]:
        raise invalid(f"The launch template {found['LaunchTemplateId']} has no version {version}.")
    return {"id": found["LaunchTemplateId"], "name": found["LaunchTemplateName"], "version": version}


def _write_aws_auth(cluster: Cluster, role_arn: str) -> None:
    admin, path = cluster.control_plane.admin, "/api/v1/namespaces/kube-system/configmaps"
    if cluster.description["accessConfig"]["authenticationMode"] != "API" and not admin.get(f"{path}/aws-auth"):
        roles = json.dumps([{"rolearn": role_arn, "groups": ["system:bootstrappers", "system:nodes"]}])
        with contextlib.suppress(KubeError):  # The user's own copy has won the race.
            admin.request("POST", path, {"metadata": {"name": "aws-auth"}, "data": {"mapRoles": roles}})


def _release(version: str) -> str:
    return f"{version}.0-20260101"
