"""The shapes of a provider's outputs. They are read from its Python SDK's source, which is all that we have."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_GETTER = re.compile(r'@pulumi\.getter(?:\(name="(\w+)"\))?\n(?:\s+@.*\n)*\s+def (\w+)\(self\) -> (.*):')
_OUTPUT = "pulumi.Output["


class Shape(NamedTuple):
    folder: Path
    """Where the types that its fields name are declared."""
    fields: dict[str, str]
    """The annotation of each, by its name on the wire."""


@cache
def of_resource(sdk: Path, token: str) -> Shape:
    """The outputs that a type always has. A Kubernetes object's `status` is called optional, and is one of them."""
    folder, outputs = all_outputs(sdk, token)
    always = {name: hint for name, hint in outputs.items() if not hint.startswith("Optional")}
    status = re.fullmatch(r"Optional\[('outputs\..*)\]", outputs.get("status", ""))
    return Shape(folder, always | ({"status": status[1]} if status else {}))


@cache
def all_outputs(sdk: Path, token: str) -> Shape:
    folder, source = _declaration(sdk, token)
    hints = _getters(source)
    return Shape(folder, {name: hint[len(_OUTPUT) : -1] for name, hint in hints.items() if hint.startswith(_OUTPUT)})


@cache
def of_function(sdk: Path, token: str) -> Shape | None:
    folder, source = _declaration(sdk, token)
    return Shape(folder, _getters(source)) if source else None


@cache
def of_nested(folder: Path, module: str, name: str) -> Shape:
    """`module` is empty for a type beside the one that names it, or else such as `_meta.v1.`."""
    if module:
        path = Path(*module.removeprefix("_").removeprefix("root_").split("."))
        folder = next((root / path for root in folder.parents if (root / path / "outputs.py").is_file()), folder)
    body = _nested_types(folder).partition(f"\nclass {name}(")[2].partition("\nclass ")[0]
    return Shape(folder, _getters(body))


def property_names(sdk: Path, token: str, declared_as: str | None = None) -> set[str]:
    """Of its inputs and its outputs. A provider is declared by its package's name."""
    source = _declaration(sdk, token, declared_as)[1]
    return {*_getters(source), *re.findall(r"__args__\['(\w+)'\]", source)}


@cache
def _nested_types(folder: Path) -> str:
    return file.read_text() if (file := folder / "outputs.py").is_file() else ""


def _declaration(sdk: Path, token: str, declared_as: str | None = None) -> tuple[Path, str]:
    _, module, kind = token.split(":")
    package = "" if module.startswith("index") else module.partition("/")[0].partition(".")[0]
    # A program in another language may use a provider whose Python SDK is not here.
    for folder in (sdk / package, sdk / f"{package}_") if sdk.name else ():
        for file in folder.rglob("*.py"):
            is_named = file.stem.replace("_", "").lower() == kind.lower()
            if is_named and f"'{declared_as or token}'" in (source := file.read_text()):
                return file.parent, source
    return sdk, ""


def _getters(source: str) -> dict[str, str]:
    return {wire or name: re.sub(r"_?builtins\.", "", hint) for wire, name, hint in _GETTER.findall(source)}
