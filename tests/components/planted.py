"""Descriptions with a secret in every key that takes one. Each is a function of `n`, which changes every secret."""

from typing import Any, get_args, get_origin

import pulumi

from firstup.config.stack import classes_of
from firstup.spec import Args
from firstup.spec.limits import leaves, with_leaves
from firstup.ssh import keys

_IAM = "arn:aws:iam::111122223333"
_KEYS = {n: keys.generate() for n in (1, 2)}


class S(str):
    """A secure value. Pulumi gives each as text, also a number."""

    __slots__ = ()


def keys_that_take_a_secret(kind):
    """From the models, as paths with * for a name or an index."""
    return set(_keys_in(classes_of(kind)[1], ()))


def _keys_in(annotation, path):
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation is Any or origin is pulumi.Output:
        yield path
    elif origin is None and isinstance(annotation, type) and issubclass(annotation, Args):
        for name, field in annotation.model_fields.items():
            yield from _keys_in(field.annotation, (*path, name))
    else:
        is_collection = isinstance(origin, type) and hasattr(origin, "__iter__") and hasattr(origin, "__len__")
        for part in parts:
            yield from _keys_in(part, (*path, "*") if is_collection else path)


def secrets_of(description):
    return {path: str(value) for path, value in leaves(description) if isinstance(value, S)}


def plain(description):
    return with_leaves(description, secrets_of(description))


def word(n, what):
    return S(f"zq{n}{what}")


def _uuid(n, digit):
    return S(f"{digit}{n}abcdef-0000-4000-8000-000000000000")


def _pool(n):
    taint = {"key": word(n, "taintkey"), "value": word(n, "taintvalue"), "effect": "PreferNoSchedule"}
    return {"labels": {"team": word(n, "label")}, "taints": [taint]}


def _sizes(n):
    return {"size": S(n + 1), "min_size": S(n), "max_size": S(n + 3)}


def objects(n):
    """Manifests that any cluster accepts."""
    container = {
        "name": "app",
        "image": S(f"registry.example.com/zq{n}image:1.0"),
        "args": [word(n, "arg")],
        "env": [{"name": "TOKEN", "value": word(n, "env")}],
    }
    pod = {"metadata": {"labels": {"app": "app"}}, "spec": {"containers": [container]}}
    return [
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "app", "annotations": {"dsn": word(n, "annotation")}},
            "data": {"token": word(n, "data")},
        },
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "app"}, "stringData": {"a": word(n, "text")}},
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "app"},
            "spec": {"selector": {"matchLabels": {"app": "app"}}, "template": pod},
        },
    ]


def _shared(n, **addons):
    sample = {"apiVersion": "a.test/v1", "kind": "Db", "metadata": {"name": "db"}, "spec": {"pass": word(n, "spec")}}
    subject = {"api_version": "a.test/v1", "kind": "Db", "type": "Ready"}
    field = {"api_version": "a.test/v1", "kind": "Db", "path": "status.phase"}
    chart = {
        "chart": {
            "name": word(n, "chart"),
            "repository": S(f"https://me:zq{n}password@charts.example.com"),
            "username": word(n, "user"),
            "password": word(n, "phrase"),
        },
        "version": S(f"2.{n}7.0"),
        "values": {"deep": [{"token": word(n, "value")}]},
        "ready": [
            {"webhook": sample},
            {"condition": {**subject, "name": word(n, "object"), "namespace": word(n, "space")}},
            {"field": {**field, "name": word(n, "object"), "namespace": word(n, "space"), "value": word(n, "field")}},
        ],
    }
    return {
        "deletion_protection": S("false"),
        "annotations": {"controlplane.cluster.x-k8s.io/skip-kube-proxy": word(n, "note")},
        "addons": {
            "chart": chart,
            "objects": {"manifests": [*objects(n), sample]},
            "once": {"manifests": [{**sample, "metadata": {"name": "once"}}], "owner": "bootstrap"},
            **addons,
        },
    }


def _new_vpc(n):
    tiers = {"private_cidrs": 0, "public_cidrs": 2, "control_plane_cidrs": 4}
    ranges = {key: [S(f"10.7{n}.{start + zone}.0/24") for zone in (0, 1)] for key, start in tiers.items()}
    return {"cidr": S(f"10.7{n}.0.0/16"), **ranges}


def _role(n, what):
    return S(f"{_IAM}:role/zq{n}{what}")


def _key(n, what):
    return S(f"arn:aws:kms:eu-west-1:111122223333:key/zq{n}{what}")


def eks(n):
    """With a new network, new roles and its own launch template."""
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": S(f"arn:aws:s3:::zq{n}bucket/*")}
    managed = {"values": {"controller": {"extraVolumeTags": {"a": word(n, "managed")}}}}
    return {
        **_shared(
            n,
            **{
                "aws-ebs-csi-driver": {**managed, "identity": {"statements": [statement]}},
                "aws-efs-csi-driver": {
                    "identity": {"role_arn": _role(n, "pods")},
                    "version": S(f"v2.{n}7.0-eksbuild.1"),
                },
                "external-dns": {"values": {"domainFilters": [S(f"zq{n}domain.example.com")]}},
            },
        ),
        "kind": "eks",
        "version": "1.34",
        "network": _new_vpc(n),
        "service_cidr": S(f"172.2{n}.0.0/16"),
        "security_group_ids": [S(f"sg-zq{n}plane")],
        "endpoint": {"allow": [S(f"198.18.{n}7.0/24")]},
        "access_entries": {
            "ops": {
                "principal_arn": f"{_IAM}:role/ops",
                "groups": [word(n, "group")],
                "user_name": word(n, "user"),
                "policies": [{"name": "edit", "namespaces": [word(n, "namespace")]}],
            }
        },
        "kubeconfig": {"env": {"A": word(n, "variable")}, "profile": word(n, "profile"), "role_arn": _role(n, "login")},
        "permissions_boundary": S(f"{_IAM}:policy/zq{n}boundary"),
        "logs": {"retention_days": S(30 * n), "kms_key_arn": _key(n, "logs")},
        "encryption": {"key_arn": _key(n, "secrets")},
        "tags": {"contract": word(n, "tag")},
        "node_pools": {
            "system": {
                **_pool(n),
                **_sizes(n),
                "instance_types": [S(f"m{n + 4}a.2xlarge")],
                "release_version": S(f"1.34.1-2025010{n}"),
                "disk": {"size": S(70 + n), "iops": S(4000 + n), "throughput": S(200 + n), "kms_key_arn": _key(n, "d")},
                "security_group_ids": [S(f"sg-zq{n}pool")],
                "metadata_hop_limit": S(n),
                "user_data": S(f"echo zq{n}userdata"),
                "max_unavailable": S(n),
                "tags": {"owner": word(n, "pooltag")},
            }
        },
    }


def _identities(n):
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": S(f"arn:aws:s3:::zq{n}assets/*")}
    account = {"namespace": word(n, "team"), "service_account": word(n, "account")}
    return {
        "web": {**account, "statements": [statement]},
        "jobs": {**account, "role_arn": _role(n, "jobs"), "mode": "irsa"},
    }


def eks_platform(n):
    root = {"repository": S(f"https://git.example.com/zq{n}repo"), "path": word(n, "path"), "revision": word(n, "tag")}
    karpenter = {
        "node_classes": {"default": {"userData": word(n, "script")}},
        "node_pools": {"default": {"template": {"metadata": {"labels": {"team": word(n, "nodes")}}}}},
    }
    sources = {
        "cidr": S(f"10.9{n}.0.0/16"),
        "security_group_id": S(f"sg-zq{n}peer"),
        "prefix_list_id": S(f"pl-zq{n}list"),
    }
    pool = {
        "ami_id": S(f"ami-zq{n}image"),
        "zones": [S(f"eu-west-1{'.ab'[n]}")],
        "capacity_reservation": S(f"cr-zq{n}held"),
        "max_pods": S(100 + n),
        "kubelet": {"clusterDomain": word(n, "domain")},
        "nodeadm": {"containerd": {"config": word(n, "mirror")}},
    }
    return {
        "kind": "eks",
        "version": "1.34",
        "security_group_rules": {key: {"ports": 443, key: value} for key, value in sources.items()},
        "node_pools": {"system": pool},
        "addons": {"karpenter": karpenter, "argo-cd": {"root_application": root}},
        "workload_identities": _identities(n),
        "tags": {"contract": word(n, "tag")},
    }


def existing_eks(n):
    return {"kind": "existing", "eks_cluster_name": "shop", "workload_identities": _identities(n)}


def eks_on_what_exists(n):
    def subnets(what):
        return [S(f"subnet-zq{n}{what}{zone}") for zone in "ab"]

    template = {"id": S(f"lt-zq{n}template"), "version": S(n)}
    own = {"subnet_ids": subnets("own"), "role_arn": _role(n, "compute")}
    return {
        "kind": "eks",
        "version": "1.34",
        "network": {f"{tier}subnet_ids": subnets(tier[:3]) for tier in ("", "control_plane_", "public_")},
        "role_arn": _role(n, "plane"),
        "kubeconfig": {"args": ["token", word(n, "argument")]},
        "auto_mode": {"node_role_arn": _role(n, "auto")},
        "deletion_protection": S("true"),
        "node_pools": {"system": {**own, "launch_template": template, "max_unavailable_percent": S(10 * n)}},
        "fargate_profiles": {"jobs": {**own, "selectors": ["jobs"], "tags": {"owner": word(n, "fargatetag")}}},
    }


def kapsule(n):
    pool = {
        **_pool(n),
        **_sizes(n),
        "node_type": S(f"POP2-{2 * n}C-{8 * n}G"),
        "autohealing": S("false"),
        "max_unavailable": S(n),
        "max_surge": S(n),
        "disk": {"size": S(70 + n)},
        "kubelet_args": {"containerLogMaxSize": S(f"{n}7654321Ki")},
        "security_group_id": _uuid(n, 1),
        "placement_group_id": _uuid(n, 2),
        "tags": [word(n, "pooltag")],
        "private": True,
    }
    return {
        **_shared(n),
        "kind": "kapsule",
        "version": "1.34",
        "maintenance_window": {"start_hour": S(n)},
        "project_id": _uuid(n, 3),
        "type": S(f"kapsule-dedicated-{4 * n}"),
        "network": {"cidr": S(f"172.2{n}.8.0/22"), "vpc_id": _uuid(n, 4), "gateway": {"type": S(f"VPC-GW-{'.ML'[n]}")}},
        "pod_cidr": S(f"100.{64 + 2 * n}.0.0/15"),
        "service_cidr": S(f"10.4{n}.0.0/20"),
        "endpoint": {"allow": [S(f"198.18.{n}7.0/24")]},
        "feature_gates": [word(n, "gate")],
        "admission_plugins": [word(n, "plugin")],
        "tags": {"contract": word(n, "tag")},
        "node_pools": {"system": pool},
    }


def kapsule_on_what_exists(n):
    network = {"private_network_id": _uuid(n, 5)}
    return {"kind": "kapsule", "version": "1.34", "network": network, "tags": [word(n, "tag")], "node_pools": {"a": {}}}


def _host_key(n):
    return S(keys.show(keys.private_key(_KEYS[n])))


def kubeadm_on_hosts(n):
    def pool(at):
        host = {"address": S(f"10.0.{n}.{at}"), "public_address": S(f"198.18.{n}.{at}"), "host_key": _host_key(n)}
        return {**_pool(n), "hosts": {f"h{at}": host}}

    login = {"user": word(n, "user"), "private_key": S(_KEYS[n])}
    zone = {"backend": "manual", "zone": S(f"zq{n}zone.test"), "name_servers": [S(f"zq{n}ns.test")]}
    parts = "cluster init join kubelet kube_proxy etcd kube_apiserver kube_controller_manager kube_scheduler"
    return {
        **_shared(n, coredns={"values": {"corefile": word(n, "corefile")}}),
        "kind": "kubeadm",
        "version": "1.34.3",
        "endpoint": {"name": S(f"k8s.zq{n}zone.test"), "dns": zone, "addresses": [S(f"198.18.{n}.100")]},
        "controllers": pool(11),
        "node_pools": {"work": pool(21)},
        "ssh": {**login, "jump": {**login, "address": S(f"zq{n}jump.test"), "host_key": _host_key(n)}},
        "patches": {part: {"extra": word(n, part)} for part in parts.split()},
    }


def kubeadm_on_ec2(n):
    pool = {"instance_type": S(f"m{n + 4}a.2xlarge"), "disk_size": S(70 + n), "ami": S(f"ami-zq{n}pool")}
    zone = {"backend": "scaleway", "zone": "example.com", "project_id": _uuid(n, 6)}
    return {
        "kind": "kubeadm",
        "version": "1.34.3",
        "endpoint": {"name": "k8s.example.com", "dns": zone, "allow": [S(f"198.18.{n}7.0/24")]},
        "controllers": pool,
        "node_pools": {"work": pool},
        "ec2": {
            "network": _new_vpc(n),
            "ami": S(f"ami-zq{n}image"),
            "bastion": {"allow": [S(f"198.18.{n}8.0/24")], "instance_type": S(f"t{n + 1}.small")},
            "instance_profile": word(n, "profile"),
            "security_group_ids": [S(f"sg-zq{n}nodes")],
            "tags": {"contract": word(n, "tag")},
        },
    }


def existing(n):
    kubeconfig = f"""
        current-context: a
        contexts: [{{name: a, context: {{cluster: a, user: a}}}}]
        clusters: [{{name: a, cluster: {{server: "https://127.0.0.1:1"}}}}]
        users: [{{name: a, user: {{token: zq{n}token}}}}]
    """
    return {
        **_shared(n),
        "kind": "existing",
        "kubeconfig": S(kubeconfig),
        "cluster_identifier": word(n, "identifier"),
        "min_nodes": S(n),
        "permissions": [{"verb": "get", "resource": "pods", "namespace": word(n, "allowed")}],
    }


PLANTINGS = [eks, eks_on_what_exists, kapsule, kapsule_on_what_exists, kubeadm_on_hosts, kubeadm_on_ec2, existing]
PLANTINGS += [eks_platform, existing_eks]
