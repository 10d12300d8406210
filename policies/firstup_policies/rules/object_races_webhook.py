from collections.abc import Iterator

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, items, strings, text
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts
from firstup_policies.stack import catalog, load_balancers, objects, software, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.stack import Stack

_HARM = (
    "That registers a webhook before the pods behind it are ready. A create in that gap is refused with "
    "'failed calling webhook', and is not retried."
)
# Charts whose webhook checks their own kinds, with the value that turns it off.
_CHECKS_OWN_KINDS = {
    "cert-manager": "webhook.enabled",
    "external-secrets": "webhook.create",
    "metallb": "controller.enabled",
    "opentelemetry-operator": "admissionWebhooks.create",
    "cloudnative-pg": "webhook.validating.create",
    catalog.LOAD_BALANCER_CONTROLLER: "webhook.enabled",
}


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        owners_of: dict[Resource, dict[Resource, None]] = {}
        for owner, subjects in _intercepted(cluster):
            for subject in subjects:
                if subject.unordered_with(owner) and not objects.rendered_together(subject, owner):
                    owners_of.setdefault(subject, {})[owner] = None
        yield from (Race(subject, list(owners), _HARM) for subject, owners in owners_of.items())
        for owner in software.installed(cluster).get(catalog.LOAD_BALANCER_CONTROLLER, ()):
            unread = software.setting(owner, load_balancers.MUTATION_SWITCH) is HIDDEN
            if unread and any(map(owner.unordered_with, _service_creators(cluster))):
                yield Undecided(owner, "its values do not show whether it intercepts the Services created beside it")


def _intercepted(cluster: Cluster) -> Iterator[tuple[Resource, list[Resource]]]:
    installed = software.installed(cluster)
    for owner in installed.get(catalog.LOAD_BALANCER_CONTROLLER, ()):
        yield owner, cluster.of_type(types.INGRESS)
        if load_balancers.mutates_services(owner):
            yield owner, _service_creators(cluster)
    for owner in installed.get("ingress-nginx", ()):
        if software.is_on(owner, "controller.admissionWebhooks.enabled"):
            yield owner, [r for r in cluster.of_type(types.INGRESS) if r.text("spec", "ingressClassName") != "alb"]
    for name, switch in _CHECKS_OWN_KINDS.items():
        for owner in installed.get(name, ()):
            # A chart that brings the CRDs too is the matter of custom-resource-before-crd.
            if software.is_on(owner, switch) and (
                owner.type == types.DEPLOYMENT or software.installs_crds(owner) is False
            ):
                groups = catalog.lookup(name).api_groups
                yield owner, cluster.of_type(*(t for t in cluster.by_type if objects.api_group(t) in groups))
    for owner in cluster.of_type(*types.WEBHOOK_CONFIGURATIONS):
        # After a workload, it is registered once its server runs. In a chart, the chart's name says more.
        if not owner.after_any(cluster.of_type(types.DEPLOYMENT, types.RELEASE)):
            yield owner, cluster.of_type(*(token for token in cluster.by_type if _matches(owner, token)))


def _service_creators(cluster: Cluster) -> list[Resource]:
    installers = [r for r in cluster.of_type(*software.INSTALLERS) if _creates_service(r, cluster)]
    return cluster.of_type(types.SERVICE) + installers


def _creates_service(installer: Resource, cluster: Cluster) -> bool:
    name = software.name_of(installer)
    if installer.type == types.ADDON:
        # The bootstrap copy of CoreDNS has made its Service long before.
        return (
            cluster.has_no_bootstrap_addons
            if name == "coredns"
            else name in catalog.CATALOG and catalog.lookup(name).has_service
        )
    return name != catalog.LOAD_BALANCER_CONTROLLER and catalog.lookup(name).has_service


def _matches(configuration: Resource, token: str) -> bool:
    group, kind = objects.api_group(token), token.rpartition(":")[2].lower()
    plurals = {f"{kind}s", f"{kind}es", f"{kind[:-1]}ies"}
    return any(
        {"" if group == "core" else group, "*"} & {*strings(dig(rule, "apiGroups"))}
        and plurals & {*strings(dig(rule, "resources"))}
        and {"CREATE", "*"} & {*strings(dig(rule, "operations"))}
        for webhook in items(configuration.inputs, "webhooks")
        if text(webhook, "failurePolicy") != "Ignore" and dig(webhook, "clientConfig", "service")
        if not any(dig(webhook, name) for name in ("namespaceSelector", "objectSelector", "matchConditions"))
        for rule in items(webhook, "rules")
    )


RULE = Rule(
    "object-races-webhook",
    "advisory",
    find,
    summary="A Kubernetes object can be created at the same time as an admission webhook that intercepts the object.",
    why="""
        An admission webhook takes effect as soon as it is registered, and the API server refuses the requests that the
        webhook intercepts until the webhook's pods answer. The webhook of the AWS Load Balancer Controller intercepts
        every new Service, so it can fail any chart that is installed at the same time. A dependency in either direction
        between the object and the webhook ends the race.

        The rule also covers ingress-nginx, operators that validate their own custom resources, and webhook
        configurations that the stack declares directly.

        A release can finish some seconds before its webhook answers. Unless the chart has a hook that waits for it, put
        a `firstup.WebhookGate` between the release and the object.
    """,
    silent=(
        "The chart's values turn the webhook off.",
        "The other chart or add-on is known to create no Service.",
        "The webhook ignores failures, or selects only some objects.",
    ),
    example=Example(
        setup=(
            """
            controller = k8s.helm.v3.Release(
                "load-balancer-controller",
                chart="aws-load-balancer-controller",
                repository_opts={"repo": "https://aws.github.io/eks-charts"},
                namespace="kube-system",
                values={"clusterName": "shop"},
            )
            """,
        ),
        wrong="""
            # Wrong: this chart's Service can reach the webhook before the controller's pods are ready.
            k8s.helm.v3.Release("podinfo", chart="oci://ghcr.io/stefanprodan/charts/podinfo")
        """,
        right="""
            k8s.helm.v3.Release(
                "podinfo",
                chart="oci://ghcr.io/stefanprodan/charts/podinfo",
                opts=pulumi.ResourceOptions(depends_on=[controller]),
            )
        """,
    ),
)
