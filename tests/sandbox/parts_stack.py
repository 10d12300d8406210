"""Drives programs/parts.py from inside the sandbox."""

from pathlib import Path

from tests.support.stack import Stack

PROGRAM = Path(__file__).parent / "programs" / "parts.py"
CONTROLLER = {"aws-load-balancer-controller": {"values": {"clusterName": "c", "replicaCount": 1}}}


class PartsStack(Stack):
    def __init__(self, **lasting):
        super().__init__()
        self._lasting = lasting

    def build(self, *, ok=True, **parts):
        self.configure("test:parts", self._lasting | parts)
        return self.up(ok=ok)


def manifest(api_version, kind, name, annotations=None, **fields):
    metadata = {"name": name, "annotations": annotations or {}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def pod(name):
    return manifest("v1", "Pod", name, spec={"containers": [{"name": name, "image": name}]})
