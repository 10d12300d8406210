"""An add-on's values, read and merged as Helm does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi

from firstup._support.merge import merged
from firstup.addons.args import AddonArgs
from firstup.addons.catalog import Data
from firstup.addons.manifests import parse_yaml
from firstup.spec import Invalid


def with_values_files(args: AddonArgs) -> AddonArgs:
    """With `values` laid over what its files hold. Raises `Invalid`."""
    if not args.values_files:
        return args
    layers: list[Data] = []
    for index, path in enumerate(args.values_files):
        try:
            layers += _read(path)
        except ValueError as error:
            raise Invalid(str(error), "values_files", index) from None

    def over_files(own: Data) -> dict[str, Any]:
        return merged([*layers, own])

    own = args.values
    values = own.apply(over_files) if isinstance(own, pulumi.Output) else over_files(own or {})
    return args.model_copy(update={"values": values})


def _read(path: str) -> list[Data]:
    try:
        documents = parse_yaml(Path(path).read_bytes(), path)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}. Give a file's path from the project's folder.") from None
    if not all(isinstance(document, Mapping) for document in documents):
        raise ValueError(f"{path} must hold `key: value` lines, like a chart's values.yaml.")
    return documents
