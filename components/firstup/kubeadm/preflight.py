"""What only EC2 can tell about an instance that a preview plans to create."""

import pulumi

from firstup.aws.preflight import ask_aws, is_planned
from firstup.aws.session import Aws
from firstup.errors import ConfigError


async def check_image(
    path: str, instance: pulumi.CustomResource, ami: pulumi.Input[str], instance_type: pulumi.Input[str]
) -> None:
    if not await is_planned(instance):
        return
    image, kind = [await pulumi.Output.from_input(one).future() for one in (ami, instance_type)]
    if image and kind and (problem := await ask_aws(instance, lambda aws: _mismatch(aws, image, kind))):
        raise ConfigError.at(path, problem)


def _mismatch(aws: Aws, ami: str, instance_type: str) -> str | None:
    ec2 = aws.client("ec2")
    for image in ec2.describe_images(ImageIds=[ami])["Images"]:
        for kind in ec2.describe_instance_types(InstanceTypes=[instance_type])["InstanceTypes"]:
            if image["Architecture"] not in kind["ProcessorInfo"]["SupportedArchitectures"]:
                return (
                    f"is an image for {image['Architecture']}, which the instance type {instance_type} cannot run. "
                    "Choose another image or another `instance_type`."
                )
    return None
