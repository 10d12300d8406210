"""Gives a cluster that has no default StorageClass one of encrypted gp3 volumes."""

from firstup._support.status import Ready, Status
from firstup.gates.base import Step
from firstup.gates.connection import KubernetesCheck
from firstup.kube.client import KubeClient

_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
_IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"
# Not `gp3`, which the user's own program may be about to create. Of two defaults, Kubernetes takes the newer.
_NAME = "default-gp3"


class StorageClassStep(KubernetesCheck, Step):
    once = True
    does = f"creates the StorageClass {_NAME}, unless the cluster has a default"

    def observe(self, client: KubeClient) -> Status:
        for found in client.items(_CLASSES):
            if (found["metadata"].get("annotations") or {}).get(_IS_DEFAULT) == "true":
                return Ready(f"{found['metadata']['name']} is the default StorageClass")
        storage_class = {
            "metadata": {"name": _NAME, "annotations": {_IS_DEFAULT: "true"}},
            "provisioner": "ebs.csi.aws.com",
            "parameters": {"type": "gp3", "encrypted": "true"},
            "allowVolumeExpansion": True,
            # A volume is in one zone, which must be that of its pod's node.
            "volumeBindingMode": "WaitForFirstConsumer",
        }
        client.create_if_absent(_CLASSES, storage_class)
        return Ready(f"the StorageClass {_NAME} exists")
