"""What a pool's keys for the image and the kubelet become in its launch template."""

import base64
import email
import json
import tomllib
from unittest.mock import Mock

import pytest
from botocore.exceptions import ClientError

from firstup import ConfigError
from firstup.eks import pool_image
from firstup.eks.images import image_for

SCRIPT = "#!/bin/bash\necho hello\n"


@pytest.fixture
def pool(eks):
    return lambda **keys: eks(node_pools={"p": keys, "system": {}})


def user_data(graph):
    return base64.b64decode(graph["LaunchTemplate:shop-p"].inputs["userData"]).decode()


def parts(graph):
    found = email.message_from_string(user_data(graph)).get_payload()
    return [(one.get_content_type(), one.get_payload().strip()) for one in found]


def node_config(graph):
    kind, text = parts(graph)[0]
    assert kind == "application/node.eks.aws"
    return json.loads(text)["spec"]


@pytest.mark.parametrize(
    ("os", "types", "image"),
    [
        ("al2023", "t4g.small", "AL2023_ARM_64_STANDARD"),
        ("al2023", "im4gn.large", "AL2023_ARM_64_STANDARD"),
        ("al2023", "m7i-flex.large", "AL2023_x86_64_STANDARD"),
        ("al2023", "g5g.xlarge", "AL2023_ARM_64_NVIDIA"),
        ("al2023", "g4dn.xlarge", "AL2023_x86_64_NVIDIA"),
        ("al2023", "gr6.4xlarge", "AL2023_x86_64_NVIDIA"),
        ("al2023", "m6i.large p5en.48xlarge", "AL2023_x86_64_NVIDIA"),
        ("al2023", "p6e-gb200.36xlarge", "AL2023_ARM_64_NVIDIA"),
        ("al2023", "g4ad.xlarge", "AL2023_x86_64_STANDARD"),
        ("al2023", "inf2.xlarge", "AL2023_x86_64_NEURON"),
        ("bottlerocket", "g6e.xlarge", "BOTTLEROCKET_x86_64_NVIDIA"),
        ("bottlerocket", "trn1.2xlarge", "BOTTLEROCKET_x86_64"),
    ],
)
def test_the_image_follows_the_instance_type(os, types, image):
    assert image_for(os, types.split()) == image


@pytest.mark.parametrize(
    ("groups", "image"),
    [
        (None, "NVIDIA"),
        ({"shop-p-1a2b3c4": ("STANDARD", "g5.xlarge")}, "STANDARD"),
        ({"shop-p-1a2b3c4": ("STANDARD", "m6i.large")}, "NVIDIA"),
        ({"shop-other-1a2b3c4": ("STANDARD", "g5.xlarge")}, "NVIDIA"),
        ({"shop-p-1a2b3c4": ("NVIDIA", "g5.xlarge"), "shop-p-old-1a2b3c4": ("STANDARD", "g5.xlarge")}, "NVIDIA"),
    ],
)
def test_a_gpu_pool_that_runs_keeps_its_image(pool, monkeypatch, groups, image):
    def describe(**which):
        kind, instance_type = groups[which["nodegroupName"]]
        return {"nodegroup": {"amiType": f"AL2023_x86_64_{kind}", "instanceTypes": [instance_type]}}

    eks = Mock(describe_nodegroup=describe)
    no_cluster = ClientError({"Error": {"Code": "ResourceNotFoundException"}}, "ListNodegroups")
    eks.get_paginator().paginate().search.side_effect = no_cluster if groups is None else [list(groups)]

    async def insist(_resource, question, _about):
        return question(Mock(client=lambda _: eks))

    monkeypatch.setattr(pool_image, "insist", insist)
    assert pool(instance_types=["g5.xlarge"])["NodeGroup:shop-p"].inputs["amiType"] == f"AL2023_x86_64_{image}"


def test_kubelet_settings_go_before_the_users_script(pool):
    nodeadm = {"instance": {"localStorage": {"strategy": "RAID0"}}, "kubelet": {"flags": ["--v=4"]}}
    graph = pool(max_pods=110, kubelet={"registryPullQPS": 20}, nodeadm=nodeadm, user_data=SCRIPT)
    assert node_config(graph) == {
        "instance": nodeadm["instance"],
        "kubelet": {"config": {"maxPods": 110, "registryPullQPS": 20}, "flags": ["--max-pods=110", "--v=4"]},
    }
    assert parts(graph)[1:] == [("text/x-shellscript", SCRIPT.strip())]
    assert "20.0" not in user_data(graph)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mime_document_of_the_users_own_keeps_its_parts(pool, newline):
    own = f'Content-Type: multipart/mixed; boundary="//"\n\n--//\nContent-Type: text/x-shellscript\n\n{SCRIPT}--//--\n'
    graph = pool(max_pods=58, user_data=own.replace("\n", newline))
    assert [kind for kind, _ in parts(graph)] == ["application/node.eks.aws", "text/x-shellscript"]


def test_a_custom_image_is_told_its_cluster_its_labels_and_its_taints(pool):
    marks = {"ami_id": "ami-0a1b", "labels": {"team": "data"}, "taints": ["gpu=true:NoSchedule"]}
    graph = pool(**marks)
    group = graph["NodeGroup:shop-p"].inputs
    assert (graph["LaunchTemplate:shop-p"].inputs["imageId"], group["amiType"]) == ("ami-0a1b", "CUSTOM")
    assert "version" not in group
    cluster = {"name": "shop-dev", "apiServerEndpoint": "https://api.example.test", "certificateAuthority": "Y2E="}
    assert node_config(graph) == {
        "cluster": {**cluster, "cidr": "172.20.0.0/16"},
        "kubelet": {
            "config": {"registerWithTaints": [{"key": "gpu", "value": "true", "effect": "NoSchedule"}]},
            "flags": ["--node-labels=team=data"],
        },
    }
    own = "[settings.kubernetes]\nregistry-qps = 9\n"
    assert tomllib.loads(user_data(pool(**marks, os="bottlerocket", max_pods=50, user_data=own)))["settings"] == {
        "kubernetes": {
            "cluster-name": "shop-dev",
            "api-server": "https://api.example.test",
            "cluster-certificate": "Y2E=",
            "node-labels": {"team": "data"},
            "node-taints": {"gpu": ["true:NoSchedule"]},
            "max-pods": 50,
            "registry-qps": 9,
        }
    }


def test_a_reservation_keeps_the_pool_to_its_zone(pool):
    graph = pool(capacity_reservation="cr-0a1b", zones=["eu-west-1b"])
    assert graph["NodeGroup:shop-p"].inputs["subnetIds"] == ["subnet-shopprivate1"]
    target = graph["LaunchTemplate:shop-p"].inputs["capacityReservationSpecification"]["capacityReservationTarget"]
    assert target == {"capacityReservationId": "cr-0a1b"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"zones": ["eu-west-1f"]}, "zones: has eu-west-1f, where the pool has no subnet"),
        ({"capacity_reservation": "cr-0a1b"}, "zones: is required"),
        ({"capacity_reservation": "cr-0a1b", "spot": True}, "capacity_reservation: holds On-Demand"),
        ({"os": "bottlerocket", "kubelet": {"a": 1}}, "kubelet: is for Amazon Linux 2023"),
        ({"nodeadm": {"spec": {}}}, "nodeadm.spec: is not a part"),
        ({"nodeadm": {"kubelet": "x"}}, "nodeadm.kubelet: must be a mapping"),
        ({"ami_id": "ami-0a1b", "version": "1.34"}, "version: has no effect"),
        ({"ami_id": "ami-0a1b", "ami_type": "AL2023_x86_64_NVIDIA"}, "ami_id: cannot be set beside"),
        ({"max_pods": 9, "launch_template": {"id": "lt-0a", "version": 1}}, "max_pods: cannot be set beside"),
    ],
)
def test_settings_that_would_not_reach_the_nodes_are_refused(pool, keys, message):
    with pytest.raises(ConfigError, match=message):
        pool(**keys)
