"""The settings of the provider that a resource uses, so that a gate can act as the same identity."""

from collections.abc import Sequence
from typing import Any

import pulumi

from firstup._pulumi.edges import after


def settings_of(resource: pulumi.Resource, package: str, keys: Sequence[str]) -> pulumi.Output[dict[str, Any]]:
    """Those of `keys`, in camelCase, that are set: on the explicit provider or, for the default one, in the stack.

    Secret, and known in previews. Lists and objects may come as JSON text.
    """
    provider = resource.get_provider(f"{package}:index:Provider")
    if provider is None:
        config = pulumi.Config(package)
        return pulumi.Output.secret({key: value for key in keys if (value := config.get(key))})
    return pulumi.Output.secret(after(_stored(provider, keys), [provider]))


async def _stored(provider: pulumi.ProviderResource, keys: Sequence[str]) -> dict[str, Any]:
    # A provider's class exposes its text settings only, so ask the engine for the registered resource. That makes none.
    lookup = pulumi.ResourceOptions(urn=await provider.urn.future())
    twin = pulumi.CustomResource(
        provider.pulumi_resource_type, provider.pulumi_resource_name, dict.fromkeys(keys), lookup
    )
    # Through futures, since a preview counts every unset output as unknown.
    return {key: value for key in keys if (value := await vars(twin)[key].future())}
