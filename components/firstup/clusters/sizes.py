"""A pool's sizes, as a cloud takes them and as its gates store them."""

from typing import Any

import pulumi

from firstup.clusters.args import PoolArgs


def sizes_of(pool: PoolArgs) -> dict[str, Any]:
    return {
        "autoscaled": pool.autoscaled,
        "size": pool.desired,
        "minSize": pool.least,
        # Clouds want room for one node, even in an empty pool.
        "maxSize": pulumi.Output.from_input(pool.most).apply(lambda most: max(1, most)),
    }
