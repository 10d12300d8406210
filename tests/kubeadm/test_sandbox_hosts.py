"""The sandbox's hosts and balancer, with no cluster on them."""

import os
import socket
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import ClientError

import firstup_sandbox
from firstup.cli import main
from firstup_sandbox.core.machine_images import BY_ARCHITECTURE
from tests.kubeadm.lab import Rack, journal, needs_hosts
from tests.support.processes import eventually

ADDRESS = "10.7.0.11"
AWKWARD = "a b; $(touch /tmp/ran) `touch /tmp/ran` '\"\n--x"
PAST_THE_SSH_WINDOW = 5_000_000


def a_host_behind_a_balancer():
    rack, elb = Rack(), boto3.client("elbv2")
    with pytest.raises(ClientError, match="does not match the architecture 'x86_64' of the specified AMI"):
        rack.ec2.run_instances(ImageId=BY_ARCHITECTURE["x86_64"], InstanceType="m6g.large", MinCount=1, MaxCount=1)
    rack.add(ADDRESS)
    (balancer,) = elb.create_load_balancer(Name="ssh", Type="network", Subnets=[rack.subnet])["LoadBalancers"]
    (group,) = elb.create_target_group(Name="ssh", Protocol="TCP", Port=22, VpcId=rack.vpc)["TargetGroups"]
    arn, name = {"TargetGroupArn": group["TargetGroupArn"]}, balancer["DNSName"]
    elb.register_targets(**arn, Targets=[{"Id": rack.ids[ADDRESS]}])
    forward = [{"Type": "forward", **arn}]
    elb.create_listener(LoadBalancerArn=balancer["LoadBalancerArn"], Protocol="TCP", Port=22, DefaultActions=forward)

    def health():
        return elb.describe_target_health(**arn)["TargetHealthDescriptions"][0]["TargetHealth"]["State"]

    eventually(lambda: health() == "healthy" and journal("published") and rack.has_booted(ADDRESS), "a healthy target")
    with socket.create_connection((name, 22)) as outsider:
        assert outsider.recv(4) == b"SSH-"

    assert rack.run(ADDRESS, "printf", "%s", AWKWARD).output == AWKWARD
    assert not (rack.disk(ADDRESS) / "tmp/ran").exists()
    noisy = rack.run(ADDRESS, "sh", "-c", f"yes | head -c {PAST_THE_SSH_WINDOW} >&2; echo done")
    assert (noisy.status, noisy.output, len(noisy.errors)) == (0, "done\n", PAST_THE_SSH_WINDOW)
    for machine_wide in ("/proc/sys/vm/swappiness", "/proc/sys/kernel/pid_max", "/sys/fs/cgroup"):
        assert rack.run(ADDRESS, "test", "-w", machine_wide).status == 1
    assert rack.run(ADDRESS, "test", "-e", str(Path.cwd())).status == 1

    scan = f"ssh-keyscan -T 600 -t ed25519 {name}"
    rack.run(ADDRESS, "sh", "-c", f"{scan} > /tmp/scanned 2> /dev/null &")
    eventually(lambda: journal("dropped"), "the hairpin fault")
    assert (rack.disk(ADDRESS) / "tmp/scanned").read_text() == ""
    elb.modify_target_group_attributes(**arn, Attributes=[{"Key": "preserve_client_ip.enabled", "Value": "false"}])
    assert "ssh-ed25519" in rack.run(ADDRESS, *scan.split()).output

    rack.run(ADDRESS, "sh", "-c", "kill $(cat /run/sshd.pid)")
    eventually(lambda: health() == "unhealthy", "the failing health check")


@pytest.mark.engine
@needs_hosts
def test_a_host_is_fenced_in_and_cannot_reach_itself_with_its_address_kept(sandbox):
    run = sandbox.call(a_host_behind_a_balancer)
    assert run.status == 0, run.output
    assert run.hazards == ["hairpin-dropped"]


def test_without_root_the_demo_stops_with_the_reason(monkeypatch, capsys):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr("sys.argv", ["firstup", "demo", "--stack", "kubeadm"])
    with pytest.raises(SystemExit) as stopped:
        main()
    assert stopped.value.code == 125
    assert firstup_sandbox.why_no_hosts() in capsys.readouterr().err
