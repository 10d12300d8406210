"""Argo CD, with a root application that goes in last and goes out first."""

from typing import TYPE_CHECKING

from firstup.addons.catalog import CatalogEntry
from firstup.addons.gates.argo_cd import CASCADE, KeepApplications

if TYPE_CHECKING:
    from firstup.addons.follow_up import FollowUp

_API, _ROOT = "argoproj.io/v1alpha1", "root"


def _add_root_application(then: "FollowUp") -> None:
    if (root := then.addon.args.root_application) is None:
        return
    namespace = then.addon.namespace
    application = {
        "apiVersion": _API,
        "kind": "Application",
        # So a destroy waits until Argo CD has deleted what it deployed, with its load balancers.
        "metadata": {"name": _ROOT, "namespace": namespace, "finalizers": [CASCADE]},
        "spec": {
            "project": "default",
            "source": {"repoURL": root.repository, "path": root.path, "targetRevision": root.revision},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": namespace},
            "syncPolicy": {"automated": {"prune": root.prune, "selfHeal": True}},
        },
    }
    subject = {"api_version": _API, "kind": "Application", "name": _ROOT, "namespace": namespace}
    synced = {"field": {**subject, "path": ".status.sync.status", "value": "Synced"}}
    then.apply("root", [application], ready=[synced] if root.wait else [])
    then.gate("keep-applications", KeepApplications, {"namespace": namespace, "name": _ROOT}, if_cluster_stays=True)


ENTRY = CatalogEntry(
    namespace="argocd",
    repository="https://argoproj.github.io/argo-helm",
    version="10.1.1",
    yields_to_own_chart=True,
    own_keys=("root_application",),
    # The names that Argo CD's own manual and command line expect.
    values={"fullnameOverride": "argocd"},
    takes_image=False,
    pod_settings=("global",),
    owns_balancers=True,
    follow_up=_add_root_application,
    follows_up_last=True,
)
