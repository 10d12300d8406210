"""metrics-server as a chart. On EKS it is a managed add-on unless the user asks for this form."""

from firstup.addons.catalog import CatalogEntry

ENTRY = CatalogEntry(
    repository="https://kubernetes-sigs.github.io/metrics-server",
    version="3.13.1",
    takes_full_name=True,
    ready=({"deployment": "metrics-server"},),
    serves_api=True,
    # It listens on 10250, which on Fargate is the kubelet's.
    eks_values=lambda _, eks: {"containerPort": 10251} if eks.is_on_fargate else {},
)
