"""For tests that run inside the sandbox, next to real hosts."""

import contextlib
import json
import os
from pathlib import Path

import boto3
import pytest
import yaml

import firstup_sandbox
from firstup.ssh import keys
from firstup.ssh.client import connect
from firstup_sandbox.layout import SETTINGS_VARIABLE, Settings
from tests.support.sandbox import REPOSITORY

_REASON = firstup_sandbox.why_no_hosts()
needs_hosts = pytest.mark.skipif(_REASON is not None, reason=_REASON or "")


def air_gapped(**fields):
    """A cluster with a mirror, images and patches of its own, as the first release shipped it."""
    file = REPOSITORY / "tests/compatibility/releases/0.1.0/Pulumi.kubeadm.yaml"
    cluster = yaml.safe_load(file.read_text())["config"]["firstup:cluster"]
    kept = ("kind", "name", "version", "preinstalled", "image_repository", "addons", "patches")
    return {key: value for key, value in cluster.items() if key in kept} | fields


def _settings():
    return Settings.loads(os.environ[SETTINGS_VARIABLE])


def journal(event=None):
    lines = _settings().own_journal.read_text().splitlines(keepends=True)
    entries = [json.loads(line) for line in lines if line.endswith("\n")]
    return [entry for entry in entries if event in (None, entry["event"])]


@contextlib.contextmanager
def up_in_the_background(stack, env=None):
    """Gives the file with its output. On leaving, the engine and its plugins are killed."""
    with stack.in_background("up", env=env) as (_, log):
        yield log
    stack.pulumi("cancel", "--yes")


class Rack:
    """Hosts that exist before any stack does."""

    def __init__(self):
        self.key = keys.generate()
        self.ec2 = boto3.client("ec2")
        self.ec2.import_key_pair(KeyName="rack", PublicKeyMaterial=keys.show(keys.private_key(self.key)).encode())
        self.vpc = self.ec2.create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"]
        self.subnet = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock="10.7.0.0/24")["Subnet"]["SubnetId"]
        self.ids = {}

    def add(self, address, image="ami-1"):
        place = {"SubnetId": self.subnet, "PrivateIpAddress": address}
        reply = self.ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1, KeyName="rack", **place)
        self.ids[address] = reply["Instances"][0]["InstanceId"]
        return address

    def remove(self, address):
        self.ec2.terminate_instances(InstanceIds=[self.ids.pop(address)])

    def has_booted(self, address):
        return any(entry["subject"] == f"ec2/{self.ids[address]}" for entry in journal("booted"))

    def disk(self, address):
        return Path(_settings().root, "hosts", self.ids[address], "root")

    def connect(self, address):
        return connect({"address": address, "port": 22, "user": "ubuntu"}, {"privateKey": self.key})

    def run(self, address, *words):
        with self.connect(address) as shell:
            return shell.run(*words)
