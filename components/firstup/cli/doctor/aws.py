"""Whether AWS accepts the stack's credentials, and which versions EKS offers."""

import json
from collections.abc import Iterator

from firstup._support.status import Failed, Ready, Status
from firstup.aws.identity import identity_of
from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.cli.doctor.config import Settings
from firstup.cli.doctor.finding import Finding
from firstup.cli.doctor.versions import TOPIC, OfferedVersion, judge_version

_TOPIC = "credentials"


def check_credentials(settings: Settings) -> Iterator[Finding]:
    aws = Aws(settings.identity(identity_of))
    allowed = json.loads(settings.values.get("aws:allowedAccountIds", "null"))

    def observe() -> Status:
        sts = aws.client("sts")
        caller, region = sts.get_caller_identity(), aws.client("eks").meta.region_name
        if isinstance(allowed, list) and caller["Account"] not in map(str, allowed):
            return Failed(
                f"the credentials are for account {caller['Account']}, which aws:allowedAccountIds leaves out",
                advice="Use other credentials, or correct the list. Put its numbers in quotes.",
            )
        return Ready(f"AWS: {caller['Arn']} in {region}")

    yield Finding.of(_TOPIC, calling(aws, observe)())


def check_version(settings: Settings, version: str, *, is_deployed: bool) -> Finding:
    try:
        pages = Aws(settings.identity(identity_of)).client("eks").get_paginator("describe_cluster_versions").paginate()
        listed = [one for page in pages for one in page["clusterVersions"]]
    except ERRORS as error:
        return Finding("warning", TOPIC, f"not checked: eks:DescribeClusterVersions failed with {error_code(error)}.")
    offered = [
        OfferedVersion(
            one["clusterVersion"],
            can_create=one.get("versionStatus") != "UNSUPPORTED",
            costs_more=one.get("versionStatus") == "EXTENDED_SUPPORT",
            support_ends=one.get("endOfStandardSupportDate"),
        )
        for one in listed
    ]
    return judge_version("EKS", version, offered, is_deployed=is_deployed)
