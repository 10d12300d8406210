"""Ordering that travels with a value."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar, cast

import pulumi
from pulumi.resource import DependencyResource

T = TypeVar("T")
Resources = Sequence[pulumi.Resource]


def after(value: pulumi.Input[T], resources: Iterable[pulumi.Resource]) -> pulumi.Output[T]:
    """`value`, such that whatever takes it depends on `resources`.

    The edge rides on URNs, which a preview always knows: an unknown kubeconfig would plan to replace every object.
    """
    both = pulumi.Output.all(value, *(resource.urn for resource in resources))
    return both.apply(lambda values: cast(T, values[0]))


class Later(DependencyResource):
    """Stands, in edges, for a child of `parent` that is registered once a value is known."""

    def __init__(self, parent: pulumi.Resource, resource: pulumi.Output[pulumi.Resource]) -> None:
        super().__init__("")
        vars(self)["urn"] = resource.apply(lambda registered: registered.urn)
        # An edge to a component goes to the children that it has at that moment, and the SDK has no public way in.
        parent._childResources.add(self)


def unless_sooner(
    parent: pulumi.Resource,
    resource: pulumi.Resource,
    instead: pulumi.Resource,
    is_far_enough: Callable[[], Awaitable[bool]],
    *,
    after: Resources,
    every: float,
) -> pulumi.Resource:
    """Stands for `resource` in edges, or for `instead` if an `up` need not wait until `resource` is finished.

    `is_far_enough` is asked `every` so many seconds, once the resources in `after` exist.
    """

    async def choose() -> pulumi.Resource:
        await asyncio.gather(*(one.urn.future() for one in after))
        finished = asyncio.ensure_future(resource.urn.future())
        before_the_end(finished)
        while not (await asyncio.wait([finished], timeout=every))[0]:
            if await is_far_enough():
                return instead
        return resource

    return resource if pulumi.runtime.is_dry_run() else Later(parent, pulumi.Output.from_input(choose()))


def before_the_end(work: Awaitable[object]) -> None:
    """Pulumi waits for every Output before it ends the program, and reports its error."""
    pulumi.Output.all(work)


def child_of(parent: pulumi.Resource, *depends_on: pulumi.Resource) -> pulumi.ResourceOptions:
    return pulumi.ResourceOptions(parent=parent, depends_on=list(depends_on))
