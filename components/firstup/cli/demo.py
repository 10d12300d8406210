"""`firstup demo`: a shipped stack, up and down, in a scratch folder beside the simulated cloud."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from firstup.cli.files import json_lines
from firstup.cli.sandbox import SANDBOX_FAILED, ToolsOption, require_sandbox_extra, run_in_sandbox
from firstup.cli.timeline import print_timeline, read_timeline

app = typer.Typer()

_SPEED = 60
_TOUR = """
step() { printf '\\n$ %s\\n' "$*"; "$@"; }
pulumi stack init "$1" > /dev/null
export PULUMI_DEBUG_COMMANDS=1
step pulumi up --yes --skip-preview --suppress-outputs --event-log events.jsonl
pulumi stack export > state.json
pulumi stack output kubeconfig --show-secrets > kubeconfig
step kubectl --kubeconfig kubeconfig get nodes
step kubectl --kubeconfig kubeconfig get pods --all-namespaces
if [ "$1" = kubeadm ]; then
    export KUBECONFIG=kubeconfig
    step kubectl run lookup --image busybox:1.35 --restart OnFailure -- nslookup kubernetes.default.svc.cluster.local
    step kubectl wait pod/lookup --for 'jsonpath={.status.phase}=Succeeded' --timeout 10m
    step kubectl logs lookup
fi
step pulumi destroy --yes --skip-preview --suppress-outputs
"""


@app.command()
def demo(
    stack: Annotated[str, typer.Option(help="Which of the shipped stacks to run.")] = "eks", tools: ToolsOption = None
) -> None:
    """Bring a cluster up in one `pulumi up` on a simulated cloud, list its nodes and pods, and destroy it."""
    from firstup._support.installation import shipped_project

    source = shipped_project()
    stacks = sorted(file.name.split(".")[1] for file in source.glob("Pulumi.*.yaml"))
    if stack not in stacks:
        raise typer.BadParameter(f"there is no such stack. Choose one of: {', '.join(stacks)}.", param_hint="--stack")
    require_sandbox_extra()
    import firstup_sandbox

    if stack == "kubeadm" and (reason := firstup_sandbox.why_no_hosts()):
        typer.echo(f"This demo cannot run here: {reason}.", err=True)
        raise typer.Exit(SANDBOX_FAILED)
    typer.echo(
        f"The cloud here is simulated, with its delays divided by {_SPEED}: no account is used and nothing is billed.\n"
        "Pulumi, the Kubernetes control plane and kubectl are the real programs."
    )
    with tempfile.TemporaryDirectory(prefix="firstup-demo-") as scratch:
        folder, journal = Path(scratch), Path(scratch, "journal.jsonl")
        for name in ("Pulumi.yaml", "__main__.py", f"Pulumi.{stack}.yaml"):
            shutil.copyfile(source / name, folder / name)
        sys.stdout.flush()
        tour = ["sh", "-ec", _TOUR, "demo", stack]
        status = run_in_sandbox(tour, speed=_SPEED, journal=journal, cwd=folder, tools=tools)
        hazards = [entry for entry in json_lines(journal) if "hazard" in entry]
        timeline = None if status else read_timeline(folder / "events.jsonl", str(folder / "state.json"))

    for entry in hazards:
        typer.echo(f"hazard {entry['hazard']}: {entry['subject']}: {entry['event']}", err=True)
    if status or hazards:
        raise typer.Exit(status or 1)
    typer.echo("\nUp on the first try and down on the first try, with no hazard seen by the simulated cloud.")
    if timeline:
        typer.echo("\nWhere the time of that simulated `up` went:")
        print_timeline(timeline)
