"""cert-manager, with its CRDs."""

from firstup.addons.catalog import CatalogEntry, webhook_sample

ENTRY = CatalogEntry(
    namespace="cert-manager",
    repository="https://charts.jetstack.io",
    version="v1.21.1",
    # The start-up check is a hook, in which Helm would time out before the gates could say why.
    values={"crds": {"enabled": True}, "startupapicheck": {"enabled": False}},
    values_yield_to={"crds": "installCRDs"},
    takes_full_name=True,
    pod_settings=("", "webhook", "cainjector", "startupapicheck"),
    ready=(
        {"deployment": "cert-manager"},
        webhook_sample("cert-manager.io/v1", "Issuer", {"selfSigned": {}}),
        {"deployment": "cert-manager-cainjector"},
        {"deployment": "cert-manager-webhook"},
    ),
    # It listens on 10250, which on Fargate is the kubelet's.
    eks_values=lambda _, eks: {"webhook": {"securePort": 10260}} if eks.is_on_fargate else {},
)
