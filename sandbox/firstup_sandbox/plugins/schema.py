"""The schema that Pulumi YAML asks a plugin for: the types that the program names, with untyped properties."""

import re
from pathlib import Path
from typing import Any

from firstup_sandbox.plugins import sdk_source


def schema_for(package: str, sdk: Path, project: Path) -> dict[str, Any]:
    program = "\n".join(file.read_text(errors="replace") for file in project.glob("*.y*ml"))
    resources, functions = {}, {}
    for module, kind in set(re.findall(rf"\b{re.escape(package)}:(?:([\w./-]+):)?(\w+)", program)):
        # A program may leave out `index`, and the file's name after the module's.
        module = module or "index"
        for token in (f"{package}:{module}:{kind}", f"{package}:{module}/{kind[0].lower()}{kind[1:]}:{kind}"):
            if not (properties := _untyped(sdk, token)):
                continue
            if kind[0].isupper():
                resources[token] = {"properties": properties, "inputProperties": properties}
            else:
                functions[token] = {"inputs": {"properties": properties}, "outputs": {"properties": properties}}
    provider = {"inputProperties": _untyped(sdk, f"{package}:index:Provider", declared_as=package)}
    meta = {"moduleFormat": "(.*?)(?:/[^/]*)?"}
    return {"name": package, "meta": meta, "provider": provider, "resources": resources, "functions": functions}


def _untyped(sdk: Path, token: str, declared_as: str | None = None) -> dict[str, Any]:
    return {name: {"$ref": "pulumi.json#/Any"} for name in sdk_source.property_names(sdk, token, declared_as)}
