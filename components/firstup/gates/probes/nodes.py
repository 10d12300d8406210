"""Lists the nodes that carry some labels."""

from contextlib import AbstractContextManager

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import asking
from firstup.gates.status import Status
from firstup.gates.status.nodes import nodes_status
from firstup.kube.client import KubeClient
from firstup.kube.nodes import selector_of, uncordon


def probe(job: Job) -> AbstractContextManager[Check]:
    selector = selector_of(job.condition["labels"])

    def observe(client: KubeClient) -> Status:
        nodes = list(client.items("/api/v1/nodes", labelSelector=selector))
        # A pool's gate goes before its drain, so it runs again if a removal that failed is undone.
        for node in nodes:
            uncordon(client, node, selector)
        return nodes_status(nodes, int(job.condition["count"]), selector)

    return asking(job, observe)
