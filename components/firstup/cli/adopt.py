"""`firstup adopt`: a new project that takes over EKS clusters which exist."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from firstup._support.text import inert, some
from firstup.cli.failing import refuse, refusing
from firstup.cli.files import show
from firstup.cli.project_files import commands_from, require_stack_name, write_project

if TYPE_CHECKING:
    from firstup.eks.adoption.found import Found, Source

app = typer.Typer()

_HEAD = """\
# An EKS cluster that firstup takes over. Keep each `adopt`, and run one `pulumi up` before you edit anything else.
# yaml-language-server: $schema=firstup.schema.json
"""
_ADOPTED = {"node_pools": "node group", "fargate_profiles": "Fargate profile", "addons": "add-on"}
_OLD_OWNER = (
    "After that `pulumi up`, the old owner must not update or destroy these resources any more. To retire an old stack "
    "without deleting anything, run `pulumi stack rm --force` on it."
)


@app.command()
def adopt(
    export: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Output of `pulumi stack export`, or - for standard input.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="NAME", help="The cluster's name. Without FILE, it is read from AWS.")
    ] = None,
    into: Annotated[Path, typer.Option(metavar="DIR", help="The new project. No file is overwritten.")] = Path(
        "adopted"
    ),
    stack: Annotated[str, typer.Option(help="The new stack's name. Several clusters each add their own.")] = "dev",
    region: Annotated[str | None, typer.Option(help="Without FILE: the cluster's AWS region.")] = None,
    profile: Annotated[str | None, typer.Option(help="The AWS profile that the new stack uses.")] = None,
) -> None:
    """Write a Pulumi project that takes over an existing EKS cluster. It changes nothing in AWS."""
    from firstup._support.extras import require

    require_stack_name(stack)
    require("aws")
    from firstup.eks.adoption.description import describe

    source = _read(export, cluster, region, profile)
    stacks, lines = dict[str, str](), []
    for number, found in enumerate(source.clusters, start=1):
        description, left = describe(found)
        name = stack if len(source.clusters) == 1 else f"{stack}-{number}"
        stacks[name] = _stack_file(found, description, profile)
        lines += [f"The stack {name} takes over the control plane {found.name} in {found.region}."]
        lines += [f"  {what}: {part}" for key, what in _ADOPTED.items() for part in description.get(key, ())]
        lines += [f"  left alone, {line}" for line in left]
    write_project(into, stacks, "aws")
    lines += ["", "firstup leaves these alone, as it does all that runs in the cluster:"]
    lines += [f"  {kind}: {some(names)}" for kind, names in sorted(source.others.items())]
    steps = [f"pulumi stack init {next(iter(stacks))}", "pulumi preview", "pulumi up"]
    lines += ["", "The preview must show no replacement. Run it as an identity that is an admin of the cluster.", ""]
    show("\n".join(map(inert, [*lines, *commands_from(into, *steps), "", _OLD_OWNER])))


def _read(export: str | None, cluster: str | None, region: str | None, profile: str | None) -> "Source":
    from firstup.eks.adoption.export import read_export
    from firstup.eks.adoption.live import read_live
    from firstup_policies import read_json

    if export is None:
        return read_live(cluster, region, profile) if cluster else refuse("give an export's file, or `--cluster NAME`.")
    with refusing(export):
        source = read_export(read_json(export))
    names = [found.name for found in source.clusters]
    if others := [name for name in names if cluster not in (None, name)]:
        source.clusters = [found for found in source.clusters if found.name == cluster]
        source.others["other clusters, with their parts"] = others
    if not source.clusters:
        refuse(f"has no cluster of that name. Use one of: {inert(', '.join(names))}.", export)
    return source


def _stack_file(found: "Found", description: dict[str, Any], profile: str | None) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.ScalarNode:
            # Pulumi's YAML takes more words for numbers than this one does.
            return self.represent_scalar(
                "tag:yaml.org,2002:str", text, style='"' if re.match(r"[-+.\d]", text) else None
            )

    Dumper.add_representer(str, Dumper.represent_text)
    # With other credentials, the import would look for the cluster in the wrong account.
    config: dict[str, Any] = {"aws:region": found.region, "aws:allowedAccountIds": [found.account]}
    config |= {"aws:profile": chosen} if (chosen := profile or found.profile) else {}
    return _HEAD + yaml.dump({"config": {**config, "firstup:cluster": description}}, Dumper=Dumper, sort_keys=False)
