"""The calls to the simulated EKS and STS that the provider does not make, and some that must be refused."""

import boto3
from botocore.exceptions import ClientError

from tests.conformance import replies
from tests.conformance.recorder import recording

_ROLE = "arn:aws:iam::123456789012:role/developer"


def take(cluster):
    calls, own = [], {"clusterName": cluster}
    with recording(calls) as endpoint:
        eks, sts = (boto3.Session().client(service, endpoint_url=endpoint) for service in ("eks", "sts"))
        sts.assume_role(RoleArn=_ROLE, RoleSessionName="tour")
        eks.list_clusters()
        eks.describe_cluster_versions()
        eks.describe_addon_configuration(addonName="coredns", addonVersion="v1.12.6-eksbuild.1")
        eks.list_addons(**own)
        eks.list_access_entries(**own)
        eks.list_fargate_profiles(**own)
        (group,) = eks.list_nodegroups(**own)["nodegroups"]
        (association,) = eks.list_pod_identity_associations(**own)["associations"]
        eks.update_pod_identity_association(**own, associationId=association["associationId"], disableSessionTags=False)
        eks.list_tags_for_resource(resourceArn=association["associationArn"])

        profile = eks.describe_fargate_profile(
            **own, fargateProfileName=eks.list_fargate_profiles(**own)["fargateProfileNames"][0]
        )["fargateProfile"]
        twin = {key: profile[key] for key in ("podExecutionRoleArn", "selectors", "subnets")} | own
        refused = [
            lambda: eks.create_fargate_profile(**twin, fargateProfileName="eks-reserved"),
            lambda: eks.create_fargate_profile(**twin, fargateProfileName="p" * 101),
            lambda: eks.create_addon(**own, addonName="coredns"),
            lambda: eks.create_access_entry(**own, principalArn=_ROLE),
            lambda: eks.describe_addon(**own, addonName="absent"),
            lambda: eks.update_cluster_version(name=cluster, version="1.30"),
            lambda: eks.update_nodegroup_config(**own, nodegroupName=group, scalingConfig={"desiredSize": 9}),
            lambda: eks.update_cluster_config(name=cluster, resourcesVpcConfig={"publicAccessCidrs": ["192.0.2.0/24"]}),
            lambda: eks.delete_cluster(name=cluster),
            lambda: eks.list_tags_for_resource(resourceArn="arn:aws:eks:eu-west-1:123456789012:cluster/absent"),
        ]
        codes = list(map(_code_of, refused))
    return {
        "refusals": codes,
        "actions": sorted({call.action for call in calls}),
        "faults": sorted({fault for call in calls for fault in replies.faults(call)}),
    }


def _code_of(call):
    try:
        call()
    except ClientError as error:
        return error.response["Error"]["Code"]
    return None
