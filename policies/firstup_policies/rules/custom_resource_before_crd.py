from collections import defaultdict

from firstup_policies.graph import Resource
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts, join_labels
from firstup_policies.stack import catalog, objects, software, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.stack import Stack

_HARM = (
    "Its kind may not exist yet, and the provider gives up on that after half a minute. "
    "On destroy the definition can go first."
)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        definitions = _definitions(cluster)
        installers = [(resource, software.name_of(resource)) for resource in cluster.of_type(*software.INSTALLERS)]
        # Nothing says which kinds these bring, so waiting for one may be all that is needed.
        unlisted = [resource for resource, name in installers if "crd" in name and name not in catalog.CATALOG]
        for token, resources in cluster.by_type.items():
            group, kind = objects.api_group(token), token.rpartition(":")[2].removesuffix("Patch")
            charts = {
                r: software.installs_crds(r) for r, name in installers if _installs_kind(name, group, kind, cluster)
            }
            plain = definitions.get((group, kind), [])
            needs = plain or [chart for chart, installs in charts.items() if installs]
            unsure = [chart for chart, installs in charts.items() if installs is None]
            enough = plain + [chart for chart, installs in charts.items() if installs is not False] + unlisted
            for subject in resources if needs or unsure else ():
                if subject.after_any(enough) or any(objects.rendered_together(subject, need) for need in needs):
                    continue
                if needs:
                    yield Race(subject, needs, _HARM, any_of=True)
                else:
                    yield Undecided(
                        subject, f"the values of {join_labels(unsure)} do not show whether it installs the CRD"
                    )


def _installs_kind(name: str, group: str, kind: str, cluster: Cluster) -> bool:
    known = catalog.lookup(name)
    # The copy that EKS bootstraps has installed the VPC CNI's kinds already.
    preinstalled = name == "vpc-cni" and not cluster.has_no_bootstrap_addons
    return group in known.api_groups and kind.startswith(known.kinds or "") and not preinstalled


def _definitions(cluster: Cluster) -> dict[tuple[str, str], list[Resource]]:
    found = defaultdict(list)
    for crd in cluster.of_type(types.CRD):
        found[crd.text("spec", "group"), crd.text("spec", "names", "kind")].append(crd)
    return found


RULE = Rule(
    "custom-resource-before-crd",
    "mandatory",
    find,
    summary=(
        "A custom resource does not depend on its CustomResourceDefinition (CRD), or on the chart that installs the "
        "CRD."
    ),
    why="""
        The API server refuses an object of a kind that it does not know, and Pulumi's Kubernetes provider retries for
        only about 30 seconds.

        The rule matches a CRD that the stack declares by its API group and kind. A Helm release does not show Pulumi
        its CRDs, so the rule matches well-known charts by the API groups that they install.

        A release can finish some seconds before its webhook answers. If the chart checks its kinds with a webhook and
        has no hook that waits for it, put a `firstup.WebhookGate` between the release and the custom resource.
    """,
    silent=(
        "Nothing in the stack is known to install the CRD, or the chart's values turn its CRDs off.",
        "The custom resource and the CRD come from the same chart or set of manifests.",
    ),
    example=Example(
        setup=(
            """
            prometheus = k8s.helm.v3.Release(
                "prometheus",
                chart="kube-prometheus-stack",
                repository_opts={"repo": "https://prometheus-community.github.io/helm-charts"},
            )
            """,
        ),
        wrong="""
            # Wrong: the PodMonitor is created before the chart has installed its CRD.
            k8s.apiextensions.CustomResource(
                "orders",
                api_version="monitoring.coreos.com/v1",
                kind="PodMonitor",
                spec={"selector": {}, "podMetricsEndpoints": [{"port": "metrics"}]},
            )
        """,
        right="""
            k8s.apiextensions.CustomResource(
                "orders",
                api_version="monitoring.coreos.com/v1",
                kind="PodMonitor",
                spec={"selector": {}, "podMetricsEndpoints": [{"port": "metrics"}]},
                opts=pulumi.ResourceOptions(depends_on=[prometheus]),
            )
        """,
    ),
)
