"""Adds the edges that the pack advises to a program, without editing it."""

import asyncio

import pulumi


def edges_of(findings):
    """The type and name of each resource to change, with those of what it is to wait for."""
    edges = {}
    for finding in findings:
        needs = finding.needs[:1] if finding.any_of else finding.needs
        edges.setdefault(_key(finding.fix_on), set()).update(map(_key, needs))
    return {place: sorted(needs) for place, needs in edges.items()}


def follow(edges):
    """A resource may then wait for one that the program declares later."""
    declared = {need: asyncio.get_event_loop().create_future() for needs in edges.values() for need in needs}

    def transform(args):
        if (key := (args.type_, args.name)) in declared:
            declared[key].set_result(args.resource)
        if key not in edges:
            return None
        more = pulumi.ResourceOptions(depends_on=[declared[need] for need in edges[key]])
        return pulumi.ResourceTransformationResult(args.props, pulumi.ResourceOptions.merge(args.opts, more))

    pulumi.runtime.register_stack_transformation(transform)


def _key(urn):
    _, _, types, name = urn.split("::", 3)
    return types.rpartition("$")[2], name
