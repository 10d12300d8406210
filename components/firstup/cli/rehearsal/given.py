"""What exists before a rehearsed stack: the stacks that it refers to, and a cluster."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from firstup.cli.failing import refuse, refusing

KUBECONFIG = '"$HOME/.kube/config"'
_UP = "pulumi stack init {} && pulumi up --yes --skip-preview --non-interactive"
_CLUSTER = """import firstup, pulumi
cluster = firstup.KapsuleCluster("given", version="1.36", node_pools={"nodes": {"size": 3}})
pulumi.export("kubeconfig", cluster.kubeconfig)
"""


@dataclass(frozen=True)
class Reference:
    project: str
    stack: str
    source: Path
    """The project's folder, or a file of the stack's outputs."""

    @classmethod
    def parse(cls, option: str) -> "Reference":
        from firstup._pulumi.project import NAME, Project, find_file, read

        if not (match := re.fullmatch(rf"(?:[^/=]+/(?:({NAME})/)?)?({NAME})=(.+)", option)):
            refuse("--reference takes STACK=FOLDER or STACK=FILE, such as acme/network/prod=../network.")
        project, source = match[1] or Project.here().settings.get("name"), Path(match[3]).absolute()
        if not source.is_dir():
            _outputs(source)
        elif not (file := find_file(source, "Pulumi")) or Project(source, read(file)).settings.get("name") != project:
            refuse(f"there is no Pulumi project named {project} in it. Name that project's folder.", source)
        return cls(str(project), match[2], source)


def set_up(references: tuple[Reference, ...], folder: Path, *, cluster: bool) -> str:
    """Shell commands that make it all inside the sandbox, from files that this writes into `folder`."""
    steps = []
    if cluster:
        project = _project(folder / "cluster", "given-cluster")
        (project / "__main__.py").write_text(_CLUSTER)
        save = f'mkdir -p "$HOME/.kube" && pulumi stack output kubeconfig --show-secrets > {KUBECONFIG}'
        steps.append(_in(project, f"{_UP.format('given')} && {save}"))
    if references:
        hook = shlex.quote(str(Path(__file__).with_name("any_organization")))
        steps.append(f'export PYTHONPATH={hook}"${{PYTHONPATH:+:$PYTHONPATH}}"')
    for number, reference in enumerate(references):
        if reference.source.is_dir():
            steps.append(_in(reference.source, _UP.format(reference.stack)))
        else:
            project = _project(folder / f"stack-{number}", reference.project)
            (project / "state.json").write_text(_state(reference))
            steps.append(_in(project, f"pulumi stack init {reference.stack} && pulumi stack import --file state.json"))
    return " && ".join(steps) or "true"


def _in(folder: Path, commands: str) -> str:
    return f"(cd {shlex.quote(str(folder))} && {commands})"


def _project(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True)
    (folder / "Pulumi.yaml").write_text(json.dumps({"name": name, "runtime": "python"}))
    return folder


def _outputs(file: Path) -> object:
    from firstup_policies import read_json

    with refusing(file):
        outputs = read_json(file)
    if not isinstance(outputs, dict):
        refuse("it is not an object of outputs. Write it with `pulumi stack output --json`.", file)
    return outputs


def _state(reference: Reference) -> str:
    token = "pulumi:pulumi:Stack"
    urn = f"urn:pulumi:{reference.stack}::{reference.project}::{token}::{reference.project}-{reference.stack}"
    root = {"urn": urn, "type": token, "custom": False, "outputs": _outputs(reference.source)}
    return json.dumps({"version": 3, "deployment": {"resources": [root]}})
