"""One mistake on each marked line. Checkers blame different parts of a statement, so each is one line."""

import pulumi
import pulumi_aws as aws

import firstup

secret = pulumi.Config().require_secret("secret")
vpc = firstup.AwsNetwork("a")
eks = firstup.EksCluster("a", version="1.36")
plane = firstup.EksControlPlane("a", version="1.36")
private = firstup.ScalewayNetwork("a")
kapsule = firstup.KapsuleCluster("a", version="1.36")
kapsule_plane = firstup.KapsuleControlPlane("a", version="1.36")

firstup.AwsNetwork("a", cidrs="10.0.0.0/16")  # wrong: keyword
firstup.AwsNetwork("a", {"zone_cuont": 2})  # wrong: nested key
firstup.AwsNetwork("a", nat="singel")  # wrong: type
print(vpc.subnets)  # wrong: attribute

firstup.EksCluster("a", verison="1.36")  # wrong: keyword
firstup.EksCluster("a", node_pools={"a": {"disk": {"szie": 100}}})  # wrong: nested key
firstup.EksCluster("a", version=1.36)  # wrong: type
firstup.EksCluster("a", network=private)  # wrong: another cloud's network
firstup.EksCluster("a", {"version": "1.36", "network": vpc})  # wrong: only the keyword takes a component
firstup.EksCluster("a", {"logs": True})  # wrong: a required key is missing
firstup.EksCluster("a", addons={"coredns": False})  # wrong: an add-on cannot be false
firstup.EksCluster("a", endpoint={"allow": None})  # wrong: it would let everyone in
print(eks.kube_config)  # wrong: attribute

firstup.EksControlPlane("a", node_pools={})  # wrong: keyword
firstup.EksControlPlane("a", endpoint={"pubilc": False})  # wrong: nested key
firstup.EksControlPlane("a", creator_is_admin=secret)  # wrong: type
print(plane.provider)  # wrong: attribute

firstup.EksNodePool("a", cluster=eks, instance_type="m6i.large")  # wrong: keyword
firstup.EksNodePool("a", cluster=eks, taints=[{"key": "a", "efect": "NoSchedule"}])  # wrong: nested key
firstup.EksNodePool("a", cluster=eks, size=secret)  # wrong: type
firstup.EksNodePool("a", cluster=kapsule)  # wrong: another cloud's cluster
print(firstup.EksNodePool("a", cluster=eks).group)  # wrong: attribute

firstup.EksFargateProfile("a", cluster=eks, selector=["a"])  # wrong: keyword
firstup.EksFargateProfile("a", cluster=eks, selectors=[{"namespace": "a", "label": {}}])  # wrong: nested key
firstup.EksFargateProfile("a", cluster="shop")  # wrong: type
print(firstup.EksFargateProfile("a", cluster=eks).arn)  # wrong: attribute

firstup.WorkloadIdentity("a", cluster=eks, account="a")  # wrong: keyword
firstup.WorkloadIdentity("a", {"namespace": "a", "account": "a"}, cluster=eks)  # wrong: nested key
firstup.WorkloadIdentity("a", cluster=eks, mode="iam")  # wrong: type

firstup.ScalewayNetwork("a", gatewya=True)  # wrong: keyword
firstup.ScalewayNetwork("a", gateway={"zones": "fr-par-1"})  # wrong: nested key
firstup.ScalewayNetwork("a", cidr=22)  # wrong: type
print(private.vpc_id)  # wrong: attribute

firstup.KapsuleCluster("a", pools={})  # wrong: keyword
firstup.KapsuleCluster("a", node_pools={"a": {"instance_types": ["a"]}})  # wrong: nested key
firstup.KapsuleCluster("a", cni="flannel")  # wrong: type
print(kapsule.arn)  # wrong: attribute

firstup.KapsuleControlPlane("a", regoin="fr-par")  # wrong: keyword
firstup.KapsuleControlPlane("a", maintenance_window={"hour": 3})  # wrong: nested key
firstup.KapsuleControlPlane("a", network=vpc)  # wrong: type
print(kapsule_plane.kubeconfig)  # wrong: attribute

firstup.KapsuleNodePool("a", cluster=kapsule, nodetype="PRO2-S")  # wrong: keyword
firstup.KapsuleNodePool("a", cluster=kapsule, disk={"iops": 1})  # wrong: nested key
firstup.KapsuleNodePool("a", cluster=eks)  # wrong: type
print(firstup.KapsuleNodePool("a", cluster=kapsule).addresses)  # wrong: attribute

firstup.KubeadmCluster("a", controlers=3)  # wrong: keyword
firstup.KubeadmCluster("a", controllers={"hosts": [{"adress": "10.0.0.1"}]})  # wrong: nested key
firstup.KubeadmCluster("a", version=secret)  # wrong: type
print(firstup.KubeadmCluster("a").hosts)  # wrong: attribute

firstup.ExistingCluster("a", kube_config=secret)  # wrong: keyword
firstup.ExistingCluster("a", addons={"a": {"chart": {"repo": "a"}}})  # wrong: nested key
firstup.ExistingCluster("a", min_nodes="many")  # wrong: type
print(firstup.ExistingCluster("a").network)  # wrong: attribute

firstup.Addon("a", cluster=eks, value={})  # wrong: keyword
firstup.Addon("a", cluster=eks, ready=[{"deploymnet": "a"}])  # wrong: nested key
firstup.Addon("a", cluster=eks, owner="argo")  # wrong: type
firstup.Addon("a", cluster=aws.ec2.Vpc("a"))  # wrong: not a cluster
firstup.Addon("a", cluster=kapsule_plane)  # wrong: it has no API server yet
print(firstup.Addon("a", cluster=eks).owners)  # wrong: attribute

firstup.DnsRecords("a", zone_name="example.com")  # wrong: keyword
firstup.DnsRecords("a", records={"a": {"value": "192.0.2.1"}})  # wrong: nested key
firstup.DnsRecords("a", backend="cloudflare")  # wrong: type
print(firstup.DnsRecords("a").name_servers)  # wrong: attribute

firstup.EksClusterArgs(version="1.36", log=True)  # wrong: keyword
firstup.EksClusterArgs(logs=True)  # wrong: a required key is missing
firstup.EksNodePoolArgs(disk={"szie": 100})  # wrong: nested key
firstup.DiskArgs(size="large")  # wrong: type
print(firstup.DiskArgs().sizes)  # wrong: attribute
print(firstup.EksClutser)  # wrong: no such name

firstup.ApiGate("a", cluster=eks, permissions=[{"verb": "get", "resources": "pods"}])  # wrong: nested key
firstup.ConditionGate("a", cluster=eks, condition={"kind": "Pod", "name": "a"})  # wrong: a required key is missing
firstup.FieldGate("a", field={"api_version": "v1", "kind": "a", "name": "a", "pth": "a"})  # wrong: nested key
firstup.WorkloadGate("a", cluster=eks, workload="a", kind="Job")  # wrong: type
firstup.NameGate("a", host="example.com", type="MX")  # wrong: type
firstup.NodesGate("a", cluster=vpc)  # wrong: not a cluster


class Healthy(firstup.Check):
    url: str

    def run(self) -> firstup.Status:
        return True  # wrong: not a status


class Unfinished(firstup.Check):
    pass


Healthy(uri="https://example.com")  # wrong: keyword
Healthy(url=secret)  # wrong: an Output needs `apply`
Unfinished()  # wrong: it has no `run`
firstup.CustomGate("a", Healthy)  # wrong: a class, not a check
