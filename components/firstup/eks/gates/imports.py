"""Loads what an EKS cluster's gates will need, while the cloud is busy with something else."""

from firstup._support.importing import importing
from firstup._support.status import Ready, Status
from firstup.gates.base import Check


class ImportsCheck(Check):
    once = True

    def run(self) -> Status:
        with importing():
            import boto3  # noqa: F401
            import kubernetes.client.rest  # noqa: F401

        return Ready("the gates can run")
