"""The KMS key that a user gives for a cluster's secrets."""

import pulumi
import pulumi_aws as aws


def key_behind(arn: pulumi.Input[str], parent: pulumi.Resource) -> pulumi.Output[str]:
    """EKS takes an alias and reports its key, which the provider would see as a change of key in every run."""

    def resolve(given: str) -> pulumi.Input[str]:
        if ":alias/" not in given:
            return given
        return aws.kms.get_key_output(key_id=given, opts=pulumi.InvokeOptions(parent=parent)).arn

    return pulumi.Output.from_input(arn).apply(resolve)
