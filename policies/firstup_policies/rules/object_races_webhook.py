from collections.abc import Iterator

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, items, strings, text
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
    summary="An object is unordered with the admission webhook that intercepts it.",
    why="""
        A webhook is in force from the moment it is registered, and refuses everything until its pods answer. The AWS
        Load Balancer Controller sees every new Service, so it can fail any chart that is installed beside it. The rule
        also knows ingress-nginx, operators that check their own kinds, and plain webhook configurations. An edge in
        either direction ends the race.
    """,
    silent=(
        "if the chart's values turn the webhook off",
        "for charts and add-ons that are known to create no Service",
        "for webhooks that ignore failures or select only some objects",
    ),
    example="""
          provider = provider_for(eks("shop"))
          controller = release("aws-load-balancer-controller", after(provider=provider))
        - release("redis", after(provider=provider))
        + release("redis", after(controller, provider=provider))
    """,
)
