"""Reading Karpenter's objects, whose kinds EKS Auto Mode uses too."""

from firstup.kube.objects import Object


def is_auto_modes(claim_spec: Object) -> bool:
    return bool((claim_spec.get("nodeClassRef") or {}).get("group") == "eks.amazonaws.com")


def pool_of(claim: Object) -> str:
    return str((claim["metadata"].get("labels") or {}).get("karpenter.sh/nodepool", ""))
