"""Whether a cluster has a metrics-server that verifies the kubelets' certificates."""

from collections.abc import Iterable

import pulumi

from firstup.addons.resolved import ResolvedAddon
from firstup.spec.concealed import revealed

_NAME = "metrics-server"


def verifies_kubelets(addons: Iterable[ResolvedAddon]) -> bool:
    """False where the description does not show it, so that no kubelet is restarted on a guess."""
    for addon in addons:
        chart = revealed(addon.args.chart.name) if addon.args.chart else None
        if addon.owner == "external" or not any(str(name).endswith(_NAME) for name in (addon.name, chart)):
            continue
        flags = revealed([addon.stated(key) for key in ("args", "defaultArgs", "extraArgs")])
        parts = [addon.args.values, *flags, *(flag for one in flags if isinstance(one, list) for flag in one)]
        is_hidden = any(isinstance(revealed(part), pulumi.Output) for part in parts)
        if not is_hidden and "kubelet-insecure-tls" not in repr([flags, addon.objects]):
            return True
    return False
