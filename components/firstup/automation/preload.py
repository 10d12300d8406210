"""A module like `pulumi_aws.ec2` loads on first use, and meanwhile looks empty to every other thread."""

import contextlib

import pulumi_kubernetes as k8s

from firstup._support.importing import importing


def load_provider_modules() -> None:
    """Load the modules that firstup's components use, before two programs can reach one of them at once."""
    with importing():
        _load(k8s.helm.v3, k8s.meta.v1)
        with contextlib.suppress(ImportError):
            import pulumi_aws as aws

            _load(aws.alb, aws.cloudwatch, aws.ec2, aws.eks, aws.iam, aws.kms, aws.lb, aws.route53, aws.sqs, aws.vpc)
        with contextlib.suppress(ImportError):
            import pulumiverse_scaleway as scw

            _load(scw.domain, scw.kubernetes, scw.network)


def _load(*modules: object) -> None:
    for module in modules:
        hasattr(module, "any_name")
