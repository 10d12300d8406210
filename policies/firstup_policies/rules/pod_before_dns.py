from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, is_true
from firstup_policies.rules.example import EKS_KUBECONFIG, NODE_GROUP, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import catalog, objects, software, types
from firstup_policies.stack.pods import WORKLOADS, waits_for_pods
from firstup_policies.stack.stack import Stack

_HARM = (
    "The cluster has no other DNS server, so its pods can resolve no name until then, and it may run into its timeout. "
    "On destroy DNS can go first, and cut controllers off before they have cleaned up."
)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        if not cluster.has_no_bootstrap_addons or cluster.supplies_own_nodes:
            continue
        servers = software.installed(cluster).get("coredns", [])
        for subject in cluster.of_type(types.RELEASE, *WORKLOADS) if servers else ():
            # What DNS waits for must do without it, as Karpenter does when it starts the first nodes.
            if all(map(subject.unordered_with, servers)) and waits_for_pods(subject) and _needs_dns(subject):
                yield Race(subject, servers, _HARM, any_of=True, on_provider=False)


def _needs_dns(subject: Resource) -> bool:
    pod = software.settings(subject) if subject.type == types.RELEASE else dig(objects.pod_template(subject), "spec")
    if dig(pod, "dnsPolicy") in ("Default", "None", HIDDEN) or is_true(dig(pod, "hostNetwork")):
        return False
    name = software.name_of(subject)
    # A plain Deployment is ready as soon as it listens, for all that the graph shows.
    is_known = subject.type in (types.RELEASE, types.JOB) or name in catalog.CATALOG
    return is_known and catalog.lookup(name).needs_dns


RULE = Rule(
    "pod-before-dns",
    "mandatory",
    find,
    summary="A Helm release or Job waits for its pods, but does not depend on the cluster's only DNS server.",
    why="""
        With `bootstrapSelfManagedAddons` off, an EKS cluster has no DNS server until the program installs CoreDNS. Pods
        that start earlier cannot reach a Service or AWS by name. They crash, and Kubernetes restarts them at growing
        intervals, which can outlast Helm's timeout and use up a Job's retries.
    """,
    silent=(
        "EKS installs its own CoreDNS, which it does by default, or the stack installs none.",
        "The software is known to turn ready without DNS, as cert-manager and metrics-server do.",
        "The pods use the node's resolver, CoreDNS itself waits for them, or they belong to a plain Deployment.",
        "The resource is an EKS managed add-on, whose timeout leaves its pods time to recover.",
    ),
    example=Example(
        setup=(
            eks_cluster("bootstrap_self_managed_addons=False"),
            NODE_GROUP,
            EKS_KUBECONFIG,
            """
            aws.eks.Addon("vpc-cni", cluster_name=cluster.name, addon_name="vpc-cni")
            after_nodes = pulumi.ResourceOptions(depends_on=[workers])
            dns = aws.eks.Addon("coredns", cluster_name=cluster.name, addon_name="coredns", opts=after_nodes)
            provider = k8s.Provider("shop", kubeconfig=kubeconfig, opts=after_nodes)
            """,
        ),
        wrong="""
            # Wrong: the pods of Argo CD find each other by name, and start at the same time as CoreDNS.
            k8s.helm.v3.Release("argo-cd", chart="charts/argo-cd", opts=pulumi.ResourceOptions(provider=provider))
        """,
        right="""
            opts = pulumi.ResourceOptions(provider=provider, depends_on=[dns])
            k8s.helm.v3.Release("argo-cd", chart="charts/argo-cd", opts=opts)
        """,
    ),
)
