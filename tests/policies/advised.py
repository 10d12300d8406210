"""Adds the edges that the pack advises to a program, without editing it."""

import asyncio

import pulumi

import firstup

# For a release with a webhook, the rules also advise a gate.
_INTERCEPTED = {
    "cert-manager": {"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "spec": {"selfSigned": {}}},
    "aws-load-balancer-controller": {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 80}]}},
}


def edges_of(findings):
    """The type and name of each resource to change, with those of what it is to wait for."""
    edges = {}
    for finding in findings:
        needs = finding.needs[:1] if finding.any_of else finding.needs
        edges.setdefault(_key(finding.fix_on), set()).update(map(_key, needs))
    return {place: sorted(needs) for place, needs in edges.items()}


def follow(edges, *, with_gates=False):
    """A resource may then wait for one that the program declares later."""
    declared = {need: asyncio.get_event_loop().create_future() for needs in edges.values() for need in needs}

    def transform(args):
        if (key := (args.type_, args.name)) in declared:
            declared[key].set_result(_gated(args) if with_gates and args.name in _INTERCEPTED else args.resource)
        if key not in edges:
            return None
        needs = [declared[need] for need in edges[key]]
        if with_gates and any(kind.endswith(":AccessPolicyAssociation") for kind, _ in edges[key]):
            after_grant = pulumi.ResourceOptions(depends_on=needs)
            needs = [firstup.ApiGate("api", kubeconfig=args.props["kubeconfig"], opts=after_grant)]
        more = pulumi.ResourceOptions(depends_on=needs)
        return pulumi.ResourceTransformationResult(args.props, pulumi.ResourceOptions.merge(args.opts, more))

    pulumi.runtime.register_stack_transformation(transform)


async def _gate_after(args):
    kubeconfig, opts = vars(args.opts.provider)["kubeconfig"], pulumi.ResourceOptions(depends_on=[args.resource])
    return firstup.WebhookGate(f"{args.name}-webhook", kubeconfig=kubeconfig, sample=_INTERCEPTED[args.name], opts=opts)


def _gated(args):
    """Made only once the release's constructor has returned."""
    return pulumi.Output.from_input(_gate_after(args))


def _key(urn):
    _, _, types, name = urn.split("::", 3)
    return types.rpartition("$")[2], name
