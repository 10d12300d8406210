from firstup_policies.graph import Resource
from firstup_policies.graph.values import dig, is_false, items
from firstup_policies.rules.example import EKS_KUBECONFIG, NODE_GROUP, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, join_labels
from firstup_policies.stack import catalog, objects, software, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.stack import Stack

_BOOTSTRAPPED = ("coredns", "kube-proxy", "vpc-cni")
_PATCHES = (f"{types.DEPLOYMENT}Patch", f"{types.DAEMON_SET}Patch", types.CONFIG_MAP_PATCH)
_CONFLICT = "One create may fail on the other's objects, and after that each update undoes the other's."


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        patches = cluster.of_type(*_PATCHES)
        for name, found in software.installed(cluster).items():
            owners = [resource for resource in found if _claims(resource, name)]
            owners.sort(key=lambda resource: (resource.type != types.ADDON, resource.urn))
            if not owners:
                continue
            if _run_by_scaleway(cluster, name) and cluster.resource:
                owners.insert(0, cluster.resource)
            first, *rivals = owners
            if first.type == types.ADDON:
                yield from _beside_managed(first, name, cluster, patches)
            for rival in rivals:
                if not objects.is_forced(rival) and not objects.rendered_together(first, rival):
                    fix = "Remove one of the two. To hand a managed add-on over, delete it with `preserve` set."
                    yield Race(
                        rival, [], f"{first.label} installs the same add-on. {_CONFLICT}", fix=fix, related=[first]
                    )


def _claims(resource: Resource, name: str) -> bool:
    """Whether it installs the cluster's own copy, and not a second one for another purpose."""
    if resource.type == types.ADDON:
        return True
    if not catalog.lookup(name).one_per_cluster and not catalog.lookup(name).is_cni:
        return False
    in_system = objects.namespace_of(resource) == "kube-system"
    if resource.type == types.RELEASE:
        return name != "coredns" or (in_system and not is_false(software.setting(resource, "isClusterService")))
    own_name = resource.text("metadata", "name")
    rendered = any(parent.type in types.RENDERERS for parent in resource.parents())
    return in_system and (rendered or catalog.ALIASES.get(own_name, own_name) == name)


def _run_by_scaleway(cluster: Cluster, name: str) -> bool:
    kapsule = cluster.made_as(types.KAPSULE_CLUSTER)
    return kapsule is not None and name in ("coredns", "kube-proxy", kapsule.text("cni"))


def _beside_managed(addon: Resource, name: str, cluster: Cluster, patches: list[Resource]) -> Verdicts:
    eks = cluster.made_as(types.EKS_CLUSTER)
    if (
        eks
        and name in _BOOTSTRAPPED
        and not cluster.has_no_bootstrap_addons
        and addon.text("resolveConflictsOnCreate") == "NONE"
    ):
        harm = f"{eks.label} starts with its own copy, and this create fails if any field differs from that."
        yield Race(addon, [], harm, fix="Set resolveConflictsOnCreate to OVERWRITE.", related=[eks])
    if addon.text("resolveConflictsOnUpdate") == "PRESERVE":
        return
    for patch in patches:
        if software.name_of(patch) == name and _sets_managed_field(patch) and not objects.is_forced(patch):
            harm = f"It sets an image or Corefile that {join_labels([addon])} manages. {_CONFLICT}"
            yield Race(
                patch, [], harm, fix="Set it through the add-on's version or configurationValues.", related=[addon]
            )


def _sets_managed_field(patch: Resource) -> bool:
    containers = items(objects.pod_template(patch), "spec", "containers")
    replaced = any(dig(c, "image") and dig(c, "name") == patch.text("metadata", "name") for c in containers)
    return objects.namespace_of(patch) == "kube-system" and bool(replaced or patch.get("data", "Corefile"))


RULE = Rule(
    "addon-with-two-owners",
    "mandatory",
    find,
    summary="Two resources install the same add-on on one cluster.",
    why="""
        A cluster runs one copy each of CoreDNS, kube-proxy, the CNI plugin, each CSI driver, metrics-server and
        cert-manager. If two resources install one of these add-ons, the second creation conflicts with the first, and
        each later update reverts the other resource's changes. No dependency fixes the conflict: remove one of the two
        resources.

        The owner of an add-on can be an EKS managed add-on, a Helm release, a workload in `kube-system`, or a patch of
        a managed add-on's image or Corefile. On Kapsule, Scaleway itself owns CoreDNS, kube-proxy and the CNI plugin.
    """,
    silent=(
        (
            "The second resource patches other fields, is a node-local DNS cache, or is a separate CoreDNS that does "
            "not serve as the cluster's DNS."
        ),
        (
            "The takeover is deliberate: the resource sets `takeOwnership` or `pulumi.com/patchForce`, or replaces "
            "the copy that EKS installs with a new cluster."
        ),
    ),
    example=Example(
        setup=(
            eks_cluster(),
            NODE_GROUP,
            EKS_KUBECONFIG,
            """
            provider = k8s.Provider("shop", kubeconfig=kubeconfig)
            """,
        ),
        wrong="""
            # Wrong: both the managed add-on and the Helm release install metrics-server.
            aws.eks.Addon(
                "metrics-server",
                cluster_name=cluster.name,
                addon_name="metrics-server",
                opts=pulumi.ResourceOptions(depends_on=[workers]),
            )
            k8s.helm.v3.Release(
                "metrics-server",
                chart="metrics-server",
                repository_opts={"repo": "https://kubernetes-sigs.github.io/metrics-server"},
                namespace="kube-system",
                opts=pulumi.ResourceOptions(provider=provider, depends_on=[workers]),
            )
        """,
        right="""
            aws.eks.Addon(
                "metrics-server",
                cluster_name=cluster.name,
                addon_name="metrics-server",
                opts=pulumi.ResourceOptions(depends_on=[workers]),
            )
        """,
    ),
)
