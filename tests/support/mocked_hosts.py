"""Mocks for a kubeadm cluster, for `register(..., cloud=Answers())`."""

import pulumi

from firstup.ssh import keys

KEY = keys.generate()
BALANCER = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/api/1"


class Answers(pulumi.runtime.Mocks):
    """What AWS and the hosts would say."""

    def new_resource(self, args):
        outputs = {"arn": BALANCER, "dnsName": "api.elb.example.net", "zoneId": "Z1", "availabilityZone": "eu-west-1a"}
        outputs |= {"privateIp": "10.0.0.9", "publicIp": "203.0.113.9", **args.inputs}
        found = {"hostKey": "ssh-ed25519 AAAA", "privateKey": KEY, "kubeconfig": "apiVersion: v1"}
        return f"id-{args.name}", {**outputs, "found": found}

    def call(self, args):
        zone = {"name": "example.com", "zoneId": "Z1", "nameServers": ["ns1.test"], "privateZone": False}
        vpc = {"id": "vpc-1", "vpcId": "vpc-1", "cidrBlock": "10.0.0.0/16"}
        return {"partition": "aws", "names": ["eu-west-1a", "eu-west-1b", "eu-west-1c"], **zone, **vpc}
