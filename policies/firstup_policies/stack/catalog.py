"""What well-known charts and managed add-ons hold. A Helm release shows the graph none of it."""

from typing import NamedTuple

LOAD_BALANCER_CONTROLLER = "aws-load-balancer-controller"
IDENTITY_AGENT = "eks-pod-identity-agent"


class Software(NamedTuple):
    waits_for_pods: bool = True
    """False for DaemonSets and bare CRDs, which are ready on a cluster without nodes."""
    has_service: bool = True
    needs_dns: bool = True
    """False if its pods turn ready while they can reach nothing but the API server."""
    is_cni: bool = False
    one_per_cluster: bool = False
    tolerates: tuple[str, ...] = ()
    """Taint keys that it tolerates by default; "*" is all."""
    service_accounts: tuple[str, ...] = ()
    api_groups: tuple[str, ...] = ()
    """The groups of the CRDs that it installs."""
    kinds: tuple[str, ...] = ()
    """How its kinds begin, where it shares a group with other software."""
    crd_switches: tuple[str, ...] = ()
    """Values that turn those CRDs off, or on if `crds_by_default` is false."""
    crds_by_default: bool = True


CRITICAL = ("CriticalAddonsOnly",)
_PODLESS = Software(waits_for_pods=False, has_service=False)
_AGENT = _PODLESS._replace(one_per_cluster=True)
_CNI = Software(is_cni=True, needs_dns=False, has_service=False, tolerates=("*",))
_DRIVER = Software(has_service=False, one_per_cluster=True, tolerates=CRITICAL)
_ARGO = Software(api_groups=("argoproj.io",), crd_switches=("crds.install",))
_KARPENTER = ("karpenter.sh", "karpenter.k8s.aws")
_PROMETHEUS = ("monitoring.coreos.com",)
_ISTIO = ("networking.istio.io", "security.istio.io", "telemetry.istio.io", "extensions.istio.io")
_FLUX = tuple(f"{name}.toolkit.fluxcd.io" for name in ("source", "kustomize", "helm", "notification", "image"))
_TRAEFIK = ("traefik.io", "traefik.containo.us")

CATALOG = {
    # Networking
    "vpc-cni": _AGENT._replace(is_cni=True, api_groups=("crd.k8s.amazonaws.com",)),
    "flannel": _CNI._replace(waits_for_pods=False),
    "cilium": _CNI._replace(api_groups=("cilium.io",)),
    "calico": _CNI._replace(api_groups=("operator.tigera.io",)),
    "kube-proxy": _AGENT,
    "coredns": Software(needs_dns=False, one_per_cluster=True),
    "node-local-dns": Software(waits_for_pods=False),
    "ingress-nginx": Software(needs_dns=False),
    LOAD_BALANCER_CONTROLLER: Software(needs_dns=False, api_groups=("elbv2.k8s.aws",)),
    "metallb": Software(needs_dns=False, api_groups=("metallb.io",), crd_switches=("crds.enabled",)),
    "traefik": Software(needs_dns=False, api_groups=_TRAEFIK),
    "traefik-crds": _PODLESS._replace(api_groups=_TRAEFIK),
    "istio-base": _PODLESS._replace(api_groups=_ISTIO),
    "linkerd-crds": _PODLESS._replace(api_groups=("linkerd.io", "policy.linkerd.io")),
    "gateway-helm": Software(api_groups=("gateway.envoyproxy.io", "gateway.networking.k8s.io")),
    "external-dns": Software(api_groups=("externaldns.k8s.io",)),
    # Nodes and storage
    IDENTITY_AGENT: _AGENT,
    "eks-node-monitoring-agent": _AGENT,
    "aws-guardduty-agent": _AGENT,
    "aws-network-flow-monitoring-agent": _AGENT,
    "aws-node-termination-handler": _PODLESS,
    "nvidia-device-plugin": _PODLESS,
    "aws-efa-k8s-device-plugin": _PODLESS,
    "karpenter": Software(tolerates=CRITICAL, api_groups=_KARPENTER),
    "karpenter-crd": _PODLESS._replace(api_groups=_KARPENTER),
    "aws-ebs-csi-driver": _DRIVER._replace(service_accounts=("ebs-csi-controller-sa",)),
    "aws-efs-csi-driver": _DRIVER._replace(service_accounts=("efs-csi-controller-sa", "efs-csi-node-sa")),
    "aws-fsx-csi-driver": _DRIVER._replace(service_accounts=("fsx-csi-controller-sa",)),
    "aws-mountpoint-s3-csi-driver": _AGENT._replace(service_accounts=("s3-csi-driver-sa",)),
    "snapshot-controller": _DRIVER._replace(needs_dns=False, api_groups=("snapshot.storage.k8s.io",)),
    "velero": Software(service_accounts=("velero-server",), api_groups=("velero.io",)),
    # Certificates, secrets and admission
    "cert-manager": Software(
        needs_dns=False,
        one_per_cluster=True,
        api_groups=("cert-manager.io", "acme.cert-manager.io"),
        crd_switches=("crds.enabled", "installCRDs"),
        crds_by_default=False,
    ),
    "trust-manager": Software(api_groups=("trust.cert-manager.io",), crd_switches=("crds.enabled",)),
    "external-secrets": Software(
        api_groups=("external-secrets.io", "generators.external-secrets.io"), crd_switches=("installCRDs",)
    ),
    "sealed-secrets": Software(needs_dns=False, api_groups=("bitnami.com",)),
    "secrets-store-csi-driver": _PODLESS._replace(api_groups=("secrets-store.csi.x-k8s.io",)),
    "secrets-store-csi-driver-provider-aws": _PODLESS,
    "kyverno": Software(api_groups=("kyverno.io",), crd_switches=("crds.install",)),
    "gatekeeper": Software(api_groups=("templates.gatekeeper.sh", "config.gatekeeper.sh", "mutations.gatekeeper.sh")),
    # Metrics and logs
    "kube-state-metrics": Software(needs_dns=False),
    "metrics-server": Software(needs_dns=False, one_per_cluster=True),
    "kube-prometheus-stack": Software(api_groups=_PROMETHEUS, crd_switches=("crds.enabled",)),
    "prometheus-operator-crds": _PODLESS._replace(api_groups=_PROMETHEUS),
    "prometheus-node-exporter": Software(waits_for_pods=False),
    "opentelemetry-operator": Software(api_groups=("opentelemetry.io",), crd_switches=("crds.create",)),
    "amazon-cloudwatch-observability": Software(service_accounts=("cloudwatch-agent",)),
    "aws-cloudwatch-metrics": _PODLESS,
    "aws-for-fluent-bit": Software(waits_for_pods=False),
    "fluent-bit": Software(waits_for_pods=False),
    "promtail": _PODLESS,
    # Delivery and operators
    "argo-cd": _ARGO._replace(kinds=("App",)),
    "argo-rollouts": _ARGO._replace(kinds=("Rollout", "Analysis"), crd_switches=("installCRDs",), has_service=False),
    "argo-workflows": _ARGO._replace(kinds=("Workflow", "CronWorkflow", "ClusterWorkflow")),
    "argocd-apps": _PODLESS,
    "flux2": Software(api_groups=_FLUX, crd_switches=("installCRDs",)),
    "keda": Software(service_accounts=("keda-operator",), api_groups=("keda.sh",), crd_switches=("crds.install",)),
    "crossplane": Software(api_groups=("pkg.crossplane.io", "apiextensions.crossplane.io")),
    "cloudnative-pg": Software(api_groups=("postgresql.cnpg.io",), crd_switches=("crds.create",)),
    "strimzi-kafka-operator": Software(api_groups=("kafka.strimzi.io",), has_service=False),
    "reloader": Software(needs_dns=False, has_service=False),
    "descheduler": _PODLESS,
    "raw": _PODLESS,
}

# Other names of the same software, as a chart, an add-on or a workload.
ALIASES = {
    "aws-vpc-cni": "vpc-cni",
    "aws-node": "vpc-cni",
    "kube-flannel-ds": "flannel",
    "tigera-operator": "calico",
    "calico-node": "calico",
    "ebs-csi-controller": "aws-ebs-csi-driver",
    "efs-csi-controller": "aws-efs-csi-driver",
    "adot": "opentelemetry-operator",
    "aws-secrets-store-csi-driver-provider": "secrets-store-csi-driver-provider-aws",
}

_ORDINARY = Software()


def lookup(name: str) -> Software:
    """An unknown chart is taken to run pods behind a Service, unless its name says that it holds CRDs."""
    return CATALOG.get(name) or (_PODLESS if name.endswith(("-crd", "-crds")) or name == "crds" else _ORDINARY)
