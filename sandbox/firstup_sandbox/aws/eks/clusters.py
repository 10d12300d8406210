"""The life of a control plane."""

import base64
import contextlib
import ipaddress
import secrets
import threading
import time

from botocore.exceptions import ClientError

from firstup_sandbox.aws.calls import AwsError, Json
from firstup_sandbox.aws.clients import client
from firstup_sandbox.aws.eks import access, addon_catalog, identity_webhook, prerequisites
from firstup_sandbox.aws.eks.addon_drift import AddonDrift
from firstup_sandbox.aws.eks.balancers import Balancers
from firstup_sandbox.aws.eks.karpenter import Karpenter, note_left_behind
from firstup_sandbox.aws.eks.model import MINORS, REVIEW_PATH, Call, Cluster, find, invalid, minor, require_new
from firstup_sandbox.aws.eks.on_demand import OnDemand
from firstup_sandbox.aws.eks.secret_stores import SecretStores
from firstup_sandbox.core import delays
from firstup_sandbox.kube.control_plane import ControlPlane
from firstup_sandbox.kube.kubelets import Kubelets
from firstup_sandbox.layout import AWS_URL

ZONE = "eks.amazonaws.com"
DEFAULT_VERSION = "1.34"
_KEPT_AS_GIVEN = ("computeConfig", "storageConfig", "upgradePolicy", "zonalShiftConfig", "deletionProtection")
_ZONES_WITHOUT_EKS = ("use1-az3", "usw1-az2", "cac1-az3")
_AUTHENTICATION_MODES = ("CONFIG_MAP", "API_AND_CONFIG_MAP", "API")


def create_cluster(call: Call) -> Json:
    name, scope, version = call["name"], call.scope, call.get("version", DEFAULT_VERSION)
    require_new(call.clusters, "cluster", name)
    minor(version)
    _validate(call.parameters)
    prerequisites.require_keys(client("kms", scope.region, scope.caller), call.get("encryptionConfig", []))
    prerequisites.require_role(client("iam", scope.region, scope.caller), call["roleArn"], "eks.amazonaws.com")
    bootstraps = call.get("bootstrapSelfManagedAddons", True)
    if call.get("computeConfig", {}).get("enabled") and bootstraps:
        raise invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.")
    network = {"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16", **call.get("kubernetesNetworkConfig", {})}
    service_range, access_config = network["serviceIpv4Cidr"], call.get("accessConfig", {})
    if network["ipFamily"] == "ipv6":
        _require_ipv6(call)
        del network["serviceIpv4Cidr"]  # Inside, the sandbox's cluster keeps to IPv4.
        network["serviceIpv6Cidr"] = "fd00:10:96::/108"
    description = {
        **call.given("name", "roleArn", "encryptionConfig", *_KEPT_AS_GIVEN),
        "arn": scope.arn("eks", f"cluster/{name}"),
        "createdAt": time.time(),
        "version": version,
        "platformVersion": "eks.1",
        "status": "CREATING",
        "resourcesVpcConfig": _make_vpc_config(call),
        "kubernetesNetworkConfig": network,
        "accessConfig": {"authenticationMode": access_config.get("authenticationMode", "CONFIG_MAP")},
        "logging": call.get("logging", {"clusterLogging": []}),
        "certificateAuthority": {},
        "tags": call.get("tags", {}),
    }
    host = f"{secrets.token_hex(16).upper()}.gr7.{scope.region}.{ZONE}"
    control_plane = ControlPlane(
        call.world, host, service_range=service_range, review_url=f"{AWS_URL}{REVIEW_PATH}{host}"
    )
    cluster = Cluster(
        world=call.world,
        subject=f"eks/cluster/{name}",
        description=description,
        scope=scope,
        control_plane=control_plane,
    )
    call.clusters[name] = cluster
    if access_config.get("bootstrapClusterCreatorAdminPermissions", True):
        access.admit_creator(cluster)
    if cluster.is_auto and (node_role := description["computeConfig"].get("nodeRoleArn")):
        access.admit_nodes(cluster, node_role, "EC2")
    _make_log_group(cluster)
    booted = threading.Event()
    call.world.background(lambda: _boot(cluster, bootstraps, booted))
    cluster.begin("CREATING", delays.CLUSTER_CREATE, lambda: _activate(cluster, booted))
    return {"cluster": description}


def describe_cluster(call: Call) -> Json:
    return {"cluster": call.cluster.description}


def list_clusters(call: Call) -> Json:
    return {"clusters": sorted(call.clusters)}


def describe_cluster_versions(call: Call) -> Json:
    """The sandbox has no calendar, so no version's support ever ends."""
    names = [name for number in reversed(MINORS) if (name := f"1.{number}") in call.get("clusterVersions", [name])]
    common = {"clusterType": "eks", "status": "standard-support", "versionStatus": "STANDARD_SUPPORT"}
    return {
        "clusterVersions": [
            {"clusterVersion": one, "defaultVersion": one == DEFAULT_VERSION, **common} for one in names
        ]
    }


def update_cluster_version(call: Call) -> Json:
    cluster = call.cluster
    cluster.require_idle()
    old, new = cluster.description["version"], call["version"]
    if minor(new) != minor(old) + 1:
        raise invalid(f"Unsupported Kubernetes minor version update from {old} to {new}")
    if behind := [name for name, group in cluster.node_groups.items() if group.description["version"] != old]:
        raise invalid(f"Nodegroups {', '.join(behind)} must be updated to match cluster version {old} first.")
    return _update(cluster, "VersionUpdate", delays.CLUSTER_UPGRADE, {"version": new})


def update_cluster_config(call: Call) -> Json:
    cluster = call.cluster
    cluster.require_idle()
    changes = call.given("logging", *_KEPT_AS_GIVEN)
    for key, value in call.given("resourcesVpcConfig", "accessConfig", "kubernetesNetworkConfig").items():
        changes[key] = cluster.description[key] | value
    old, new = (
        each["accessConfig"]["authenticationMode"] for each in (cluster.description, cluster.description | changes)
    )
    if new not in _AUTHENTICATION_MODES[_AUTHENTICATION_MODES.index(old) :][:2]:
        raise invalid(f"Unsupported authentication mode update from {old} to {new}")
    _validate(cluster.description | changes)
    return _update(cluster, "ConfigUpdate", delays.CLUSTER_UPDATE, changes)


def associate_encryption_config(call: Call) -> Json:
    cluster = call.cluster
    cluster.require_idle()
    if cluster.description.get("encryptionConfig"):
        raise AwsError(400, "InvalidRequestException", "Encryption is already enabled, and cannot be changed.")
    prerequisites.require_keys(cluster.client("kms"), call["encryptionConfig"])
    return _update(cluster, "AssociateEncryptionConfig", delays.CLUSTER_UPGRADE, call.given("encryptionConfig"))


def describe_update(call: Call) -> Json:
    return {"update": find(call.cluster.updates, "update", call["updateId"])}


def delete_cluster(call: Call) -> Json:
    cluster = call.cluster
    if cluster.node_groups or cluster.fargate_profiles:
        message = f"Cluster has {'nodegroups' if cluster.node_groups else 'Fargate profiles'} attached"
        raise AwsError(409, "ResourceInUseException", message, hazard="delete-refused", subject=cluster.subject)
    if cluster.description.get("deletionProtection"):
        raise AwsError(400, "InvalidRequestException", "The cluster has deletion protection enabled.")

    def finish() -> None:
        call.world.names.withdraw(cluster.control_plane.host)
        _make_log_group(cluster)  # It logs to the end, so a group that was deleted first comes back.
        cluster.kubelets.stop()
        note_left_behind(cluster)
        cluster.control_plane.stop()
        with contextlib.suppress(ClientError):  # Something of the user's may still hold it; then it stays, as on AWS.
            group = cluster.description["resourcesVpcConfig"]["clusterSecurityGroupId"]
            cluster.client("ec2").delete_security_group(GroupId=group)
        cluster.become("DELETED")
        del call.clusters[cluster.name]

    if not cluster.is_going:
        cluster.require_idle()
        cluster.begin("DELETING", delays.CLUSTER_DELETE, finish)
    return {"cluster": cluster.description}


def _make_vpc_config(call: Call) -> Json:
    ec2, given = client("ec2", call.scope.region, call.scope.caller), call["resourcesVpcConfig"]
    subnets = prerequisites.require_subnets(ec2, given.get("subnetIds", []))
    if len({subnet["AvailabilityZone"] for subnet in subnets}) < 2:
        raise invalid("Subnets specified must be in at least two different AZs")
    if zones := [
        subnet["AvailabilityZone"] for subnet in subnets if subnet["AvailabilityZoneId"] in _ZONES_WITHOUT_EKS
    ]:
        message = f"Cannot create cluster because EKS does not support creating control plane instances in {zones[0]}."
        raise AwsError(400, "UnsupportedAvailabilityZoneException", message)
    vpc, name = subnets[0]["VpcId"], f"eks-cluster-sg-{call['name']}-{secrets.token_hex(4)}"
    group = ec2.create_security_group(GroupName=name, Description="Made by EKS", VpcId=vpc)["GroupId"]
    defaults = {"endpointPublicAccess": True, "endpointPrivateAccess": False, "publicAccessCidrs": ["0.0.0.0/0"]}
    return {**defaults, "securityGroupIds": [], **given, "vpcId": vpc, "clusterSecurityGroupId": group}


def _require_ipv6(call: Call) -> None:
    if "serviceIpv4Cidr" in call["kubernetesNetworkConfig"]:
        raise invalid("Service IPv4 CIDR cannot be specified for an IPv6 cluster.")
    ec2 = client("ec2", call.scope.region, call.scope.caller)
    for subnet in prerequisites.require_subnets(ec2, call["resourcesVpcConfig"].get("subnetIds", [])):
        if not subnet.get("Ipv6CidrBlockAssociationSet"):
            raise invalid(f"Subnet {subnet['SubnetId']} has no IPv6 CIDR block, which an IPv6 cluster needs.")


def _make_log_group(cluster: Cluster) -> None:
    if any(setup.get("enabled") and setup.get("types") for setup in cluster.description["logging"]["clusterLogging"]):
        logs = cluster.client("logs")
        with contextlib.suppress(logs.exceptions.ResourceAlreadyExistsException):
            logs.create_log_group(logGroupName=f"/aws/eks/{cluster.name}/cluster")


def _boot(cluster: Cluster, bootstraps: bool, booted: threading.Event) -> None:
    cluster.control_plane.start()
    cluster.kubelets = Kubelets(cluster.world, cluster.control_plane.admin, cluster.name)
    identity_webhook.install(cluster)
    OnDemand(cluster).install()
    controllers = (Balancers, AddonDrift, Karpenter, SecretStores)
    cluster.kubelets.controllers += [controller(cluster).reconcile for controller in controllers]
    for name in addon_catalog.BOOTSTRAPPED if bootstraps else ():
        version = addon_catalog.versions(name, cluster.description["version"])[-1]
        for manifest in addon_catalog.supporting_objects(name) + addon_catalog.manifests(name, version):
            cluster.control_plane.admin.apply(manifest, addon_catalog.FIELD_MANAGER)
    booted.set()


def _activate(cluster: Cluster, booted: threading.Event) -> None:
    booted.wait()
    plane, description = cluster.control_plane, cluster.description
    if not prerequisites.attached_policies(cluster, description["roleArn"]):
        reason = "the cluster's role has no policy attached; it needs AmazonEKSClusterPolicy"
        cluster.world.journal.record(cluster.subject, "impaired", hazard="role-without-policies", reason=reason)
    _publish(cluster)
    issuer = f"https://oidc.eks.{cluster.scope.region}.amazonaws.com/id/{plane.host.partition('.')[0]}"
    description["endpoint"] = f"https://{plane.host}"
    description["certificateAuthority"] = {"data": base64.b64encode(plane.authority.encode()).decode()}
    description["identity"] = {"oidc": {"issuer": issuer}}
    cluster.become("ACTIVE")


def _publish(cluster: Cluster) -> None:
    """With no public endpoint, the name leads into the VPC, to which this machine has no route."""
    plane, network = cluster.control_plane, cluster.description["resourcesVpcConfig"]
    address = plane.address
    if not network["endpointPublicAccess"]:
        subnet = prerequisites.require_subnets(cluster.client("ec2"), network["subnetIds"])[0]
        address = str(ipaddress.ip_network(subnet["CidrBlock"])[-2])
    cluster.world.names.publish(plane.host, address)


def _validate(settings: Json) -> None:
    network = settings["resourcesVpcConfig"]
    if not (network.get("endpointPublicAccess", True) or network.get("endpointPrivateAccess")):
        raise invalid("Private and public endpoint access cannot be false")
    capabilities = (
        settings.get("computeConfig", {}),
        settings.get("kubernetesNetworkConfig", {}).get("elasticLoadBalancing", {}),
        settings.get("storageConfig", {}).get("blockStorage", {}),
    )
    if len({bool(each.get("enabled")) for each in capabilities}) > 1:
        raise invalid("For EKS Auto Mode, compute, load balancing and block storage must be all on or all off.")
    if bool(capabilities[0].get("nodePools")) != bool(capabilities[0].get("nodeRoleArn")):
        raise invalid("For EKS Auto Mode, nodeRoleArn and nodePools must be given together or not at all.")


def _update(cluster: Cluster, kind: str, delay: delays.Delay, changes: Json) -> Json:
    update = cluster.open_update(kind)

    def finish() -> None:
        cluster.description.update(changes)
        _make_log_group(cluster)
        if "resourcesVpcConfig" in changes:
            _publish(cluster)
        cluster.become("ACTIVE")
        update["status"] = "Successful"

    cluster.begin("UPDATING", delay, finish)
    return {"update": update}
