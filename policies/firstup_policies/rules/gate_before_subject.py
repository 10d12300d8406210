from collections.abc import Iterator

from firstup_policies.graph import Resource
from firstup_policies.graph.values import is_true, mapping, strings
from firstup_policies.rules.example import EKS_KUBECONFIG, NODE_GROUP, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import catalog, endpoints, objects, software, types
from firstup_policies.stack.access import first_pools, missing_grants
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.pools import is_empty, pools_of, selected
from firstup_policies.stack.stack import Stack, objects_not_after

_EARLY = (
    "The gate waits for something that may not have started. It uses up its deadline, "
    "and at low parallelism it holds the place that its subject needs."
)
_NEGATIVE_CACHE = (
    "It may look up the API's DNS name before that exists. The resolver then caches the miss, for up to 15 minutes."
)
_KAPSULE_POOL_LABEL = "k8s.scaleway.com/pool"
_USES_API = ("api", "nodes", "workload", "release", "crd", "condition", "field", "webhook")


def find(stack: Stack) -> Verdicts:
    gates = stack.graph.of_type(types.GATE)
    name_gates = [gate for gate in gates if gate.text("kind") == "name"]
    for gate in gates:
        # Each choice lists resources of which one is enough.
        for choice in _subjects(stack, gate):
            if choice and not gate.after_any(choice):
                yield Race(gate, choice, _EARLY, any_of=True)
                break
        else:
            if gate.text("kind") in _USES_API and (needs := _dns_prerequisites(stack, gate, "access", name_gates)):
                yield Race(gate, needs, _NEGATIVE_CACHE)
    # A provider's early lookup would leave its miss for the gate to find.
    on_resolver = [gate for gate in name_gates if is_true(gate.get("condition", "resolver"))]
    for cluster in stack.clusters.all if on_resolver else ():
        for provider in cluster.objects:
            needs = [
                need for need in _dns_prerequisites(stack, provider, "kubeconfig", on_resolver) if need in on_resolver
            ]
            early = objects_not_after({provider: cluster.objects[provider]}, needs) if needs else ()
            yield from (Race(subject, needs, _NEGATIVE_CACHE, any_of=True, on_provider=True) for subject in early)


def _subjects(stack: Stack, gate: Resource) -> Iterator[list[Resource]]:
    kind, cluster = gate.text("kind"), stack.clusters.of(gate)
    if kind == "name":
        yield from ([record] for record in endpoints.records_for(stack, gate.text("condition", "name")))
        yield from (first_pools(c) for c in stack.clusters.all if c.resource in stack.graph.sources(gate, "condition"))
    elif kind == "kapsule-pool":
        yield [r for r in stack.references.targets(gate, "condition.pool", types.KAPSULE_POOL) if not r.is_external]
    elif kind == "load-balancer":
        yield [r for r in stack.references.targets(gate, "condition.arn", types.LOAD_BALANCER) if not r.is_external]
    elif kind in _USES_API and cluster is not None:
        yield first_pools(cluster)
        needs, enough = missing_grants(stack, cluster, gate, "access")
        if not gate.after_any(enough):
            yield needs
        if kind == "nodes" and gate.get("condition", "labels", _KAPSULE_POOL_LABEL):
            yield [r for r in stack.references.targets(gate, "condition", types.KAPSULE_POOL) if not r.is_external]
        if kind in _CREATORS:
            yield _CREATORS[kind](gate, cluster)
        if (
            kind in ("nodes", "workload")
            and cluster.resource
            and not cluster.supplies_own_nodes
            and not gate.get("condition", "allowZero")
        ):
            pools = selected(pools_of(cluster, stack.machines), mapping(gate.inputs, "condition", "labels"))
            yield [pool.resource for pool in pools if not is_empty(pool.resource)]


def _workload_creators(gate: Resource, cluster: Cluster) -> list[Resource]:
    """What creates the workload: itself, or the add-on or release that goes by its name."""
    kind, name, namespace = (gate.text("condition", key) for key in ("kind", "name", "namespace"))
    nearby = cluster.of_type(f"kubernetes:apps/v1:{kind}", *software.INSTALLERS) if name else []
    return [
        resource
        for resource in nearby
        if objects.namespace_of(resource) == namespace
        if name in (resource.text("metadata", "name"), resource.text("name"))
        or (resource.type in software.INSTALLERS and software.name_of(resource) == catalog.ALIASES.get(name, name))
    ]


def _crd_creators(gate: Resource, cluster: Cluster) -> list[Resource]:
    name = gate.text("condition", "name")
    plain = [crd for crd in cluster.of_type(types.CRD) if name and crd.text("metadata", "name") == name]
    return plain + [r for r in software.serving(cluster, name.partition(".")[2]) if software.installs_crds(r)]


def _object_creators(gate: Resource, cluster: Cluster) -> list[Resource]:
    version, kind, name = (gate.text("condition", key) for key in ("apiVersion", "kind", "name"))
    candidates = cluster.of_type(f"kubernetes:{version if '/' in version else f'core/{version}'}:{kind}")
    namespace = gate.get("condition", "namespace")
    return [r for r in candidates if r.get("metadata", "name") == name and namespace in (None, objects.namespace_of(r))]


def _webhook_owners(gate: Resource, cluster: Cluster) -> list[Resource]:
    if gate.text("condition", "sample", "kind") == "Service":
        return software.installed(cluster).get(catalog.LOAD_BALANCER_CONTROLLER, [])
    return software.serving(cluster, gate.text("condition", "sample", "apiVersion").rpartition("/")[0])


_CREATORS = {
    "workload": _workload_creators,
    "crd": _crd_creators,
    "condition": _object_creators,
    "field": _object_creators,
    "webhook": _webhook_owners,
}


def _dns_prerequisites(stack: Stack, client: Resource, login: str, name_gates: list[Resource]) -> list[Resource]:
    """The name gates, or else the records, that a client has to wait for whose `login` input holds their name."""
    access = "\n".join(strings(client.get(login))).lower()
    sources = {
        s
        for s in stack.graph.sources(client, login)
        if s.type in (types.KAPSULE_CLUSTER, types.LOAD_BALANCER, *types.RECORDS)
    }

    def calls(name: str) -> bool:
        return any(f"://{endpoints.canonical(name)}{end}" in f"{access}\n" for end in ":/\"'\n") if name else False

    guards = [
        guard
        for guard in name_gates
        if calls(guard.text("condition", "name")) or sources.intersection(stack.graph.sources(guard, "condition"))
    ]
    if guards:
        # One that asks this machine's resolver too is the one that makes a lookup safe.
        guards = [guard for guard in guards if is_true(guard.get("condition", "resolver"))] or guards
        return [] if client.after_any(guards) else guards
    return not_awaited(client, [record for record in stack.graph.of_type(*types.RECORDS) if calls(record.text("name"))])


RULE = Rule(
    "gate-before-subject",
    "mandatory",
    find,
    summary="A firstup gate does not depend on the resource that it waits for, or may look up a DNS name too early.",
    why="""
        A gate is a firstup resource whose creation waits until a condition holds, such as nodes being Ready. The gate's
        subject is the resource that makes the condition true. A gate that does not depend on its subject uses up its
        timeout while the subject is still queued. With `--parallel 1`, such a gate can keep the subject from ever
        starting.

        The subject of an API gate is the first Kapsule node pool, or the EKS access policy that authorizes Pulumi. The
        subject of a nodes gate is a node pool with the gate's labels. The subjects of a workload gate are a node pool,
        and the workload or the resource that installs the workload. The subject of a CRD, condition or webhook gate is
        the resource that installs the CRD, object or webhook. The subject of a DNS name gate is the DNS record.

        If a gate waits for the API server's DNS name, everything that calls the API server must depend on that gate. An
        earlier lookup can leave a negative answer in the resolver's cache.
    """,
    silent=(
        "The stack does not declare the gate's subject.",
        "This release of the policy pack does not know the kind of gate.",
    ),
    example=Example(
        setup=(
            eks_cluster(),
            NODE_GROUP,
            EKS_KUBECONFIG,
        ),
        wrong="""
            # Wrong: the gate's timeout starts to run before the node group is created.
            firstup.NodesGate("ready", kubeconfig=kubeconfig)
        """,
        right="""
            firstup.NodesGate(
                "ready",
                kubeconfig=kubeconfig,
                opts=pulumi.ResourceOptions(depends_on=[workers]),
            )
        """,
    ),
)
