"""Where a resource stands in the user's program, and how that program spells a dependency."""

import linecache
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from firstup_policies.findings import Source
from firstup_policies.graph import Resource
from firstup_policies.graph.values import items, text

_LIBRARY_FOLDERS = ("site-packages/", "node_modules/", "/pkg/mod/")
_RUNTIMES = {
    ".py": "python",
    **dict.fromkeys((".ts", ".mts", ".js", ".mjs"), "nodejs"),
    ".go": "go",
    ".cs": "dotnet",
    ".java": "java",
    ".yaml": "yaml",
}
_DEPENDS_ON = {
    "python": "opts=pulumi.ResourceOptions(depends_on=[%s])",
    "nodejs": "{ dependsOn: [%s] }",
    "go": "pulumi.DependsOn([]pulumi.Resource{%s})",
    "dotnet": "new() { DependsOn = { %s } }",
    "java": "CustomResourceOptions.builder().dependsOn(%s).build()",
    "yaml": "options: {dependsOn: [%s]}",
}
_ASSIGNMENT = re.compile(
    r"\s*(?:(?:export|const|let|var|final)\s+)*([\w.]+)(?:, \w+|: [\w.]+)?\s*:?=\s*(?:new\s+)?([\w.]+)\("
)


def source_of(resource: Resource) -> Source | None:
    """The nearest position in the user's own code: the resource's, or that of the component that made it."""
    for owner in (resource, *resource.parents()):
        if owner.type == "pulumi:pulumi:Stack" or not ("sourcePosition" in owner.state or "stackTrace" in owner.state):
            continue
        for frame in (owner.state, *items(owner.state, "stackTrace")):
            path, _, line = text(frame, "sourcePosition").rpartition("#")
            line = line.partition(",")[0]
            if path and line.isdecimal() and len(line) < 10 and not any(folder in path for folder in _LIBRARY_FOLDERS):
                return Source(unquote(path.removeprefix("project:///").removeprefix("file://")), max(int(line), 1))
    return None


def depends_on(place: Resource, needs: Sequence[Resource], runtime: str) -> str:
    """The option that makes `place` wait for `needs`. Empty if the program's language is not known."""
    source = source_of(place)
    runtime = _RUNTIMES.get(Path(source.path).suffix, runtime) if source else runtime
    if runtime not in _DEPENDS_ON or not needs:
        return ""
    variables = {need: _variable(need, runtime) for need in needs}
    uses = Counter(variables.values())
    # The variable of a loop holds only the last of its resources.
    names = (name if uses[name] == 1 else _from_name(need, runtime) for need, name in variables.items())
    return _DEPENDS_ON[runtime] % ", ".join(sorted(set(names)))


def _variable(resource: Resource, runtime: str) -> str:
    """The variable that the program keeps it in, if its line can be read here. Or else one made from its name."""
    if runtime == "yaml":
        return f'"${{{resource.name}}}"'
    source = source_of(resource)
    # Unlike Path.is_file, this takes a path of any length.
    if source and (file := Path(source.path).absolute()).suffix in _RUNTIMES and os.path.isfile(file):  # noqa: PTH113
        match = _ASSIGNMENT.match(linecache.getline(str(file), source.line))
        if match and match[2].endswith(resource.kind):
            return match[1]
    return _from_name(resource, runtime)


def _from_name(resource: Resource, runtime: str) -> str:
    first, *rest = re.findall(r"[A-Za-z0-9]+", resource.name) or [resource.kind]
    name = "_".join([first, *rest]) if runtime == "python" else first + "".join(map(str.capitalize, rest))
    return f"_{name}" if name[0].isdigit() else name
