"""An add-on's objects as the cluster has them."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from firstup.kube.client import KubeClient
from firstup.kube.objects import Address, Object

_AT_ONCE = 4


def find_all(client: KubeClient, addresses: Iterable[Address], namespace: str) -> dict[Address, Object]:
    """Those that exist. Only a 404 means that one does not: any other fault is raised.

    `namespace` is for an address that has none, and whose kind needs one.
    """
    paths = {address: path for address in addresses if (path := _path(client, address, namespace))}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return {
            address: live for address, live in zip(paths, pool.map(client.find, paths.values()), strict=True) if live
        }


def annotate_all(client: KubeClient, key: str, values: Mapping[Address, str], namespace: str) -> None:
    for address, value in values.items():
        if path := _path(client, address, namespace):
            client.patch(path, {"metadata": {"annotations": {key: value}}})


def _path(client: KubeClient, address: Address, namespace: str) -> str | None:
    # A kind that is not served in this version may hold the object in another.
    ref = address.ref
    collection = client.collection(address.api_version, ref.kind, ref.namespace or namespace)
    collection = collection or client.collection_in_group(ref.group, ref.kind, ref.namespace or namespace)
    return collection and f"{collection}/{quote(ref.name, safe='')}"
