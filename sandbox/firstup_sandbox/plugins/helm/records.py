"""Helm's own record of a release: one Secret for each revision."""

import base64
import gzip
import json
from dataclasses import dataclass
from typing import Self

import yaml

from firstup_sandbox.kube.client import KubeClient, Object


@dataclass(frozen=True, repr=False)
class Revision:
    path: str
    release: Object

    @classmethod
    def newest(cls, client: KubeClient, namespace: str, name: str) -> Self | None:
        secrets = f"/api/v1/namespaces/{namespace}/secrets"
        history = client.request("GET", f"{secrets}?labelSelector=owner=helm,name={name}")["items"]
        if not history:
            return None
        secret = max(history, key=lambda each: int(each["metadata"]["labels"]["version"]))
        packed = base64.b64decode(base64.b64decode(secret["data"]["release"]))
        return cls(f"{secrets}/{secret['metadata']['name']}", json.loads(gzip.decompress(packed)))

    @property
    def objects(self) -> list[Object]:
        """The identity and the annotations of each. Read as text, since charts hold scalars that PyYAML refuses."""
        documents = filter(None, yaml.load_all(self.release.get("manifest", ""), yaml.BaseLoader))
        return [
            {
                "apiVersion": item["apiVersion"],
                "kind": item["kind"],
                "metadata": {
                    "name": item["metadata"]["name"],
                    "namespace": item["metadata"].get("namespace") or self.release["namespace"],
                    "annotations": item["metadata"].get("annotations") or {},
                },
            }
            for document in documents
            for item in document.get("items", [document])
        ]
