"""`firstup demo`: a shipped stack, up and down, in a scratch folder beside the simulated cloud."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from firstup.cli.files import json_lines, show
from firstup.cli.sandbox import SANDBOX_FAILED, ToolsOption, require_sandbox_extra, run_in_sandbox
from firstup.cli.timeline import print_timeline, read_timeline

app = typer.Typer()

_SPEED = 60
# Each command's output goes to a file named after its step, and `step` names the one that is running.
_SCRIPT = """
stack=$1 verbose=$2
quietly() { name=$1; shift; echo "$name" > step; "$@" > "$name.out" 2> "$name.err"; }
aloud() { echo "$1" > step; shift; printf '\\n$ %s\\n' "$*"; "$@"; }
pulumi_step() { ${verbose:-quietly} "$1" pulumi "$1" --yes --skip-preview --suppress-outputs --event-log "$1.jsonl"; }
export PULUMI_DEBUG_COMMANDS=1
quietly init pulumi stack init "$stack"
pulumi_step up
quietly state pulumi stack export
quietly kubeconfig pulumi stack output kubeconfig --show-secrets
kubectl="kubectl --kubeconfig kubeconfig.out"
quietly nodes $kubectl get nodes
quietly pods $kubectl get pods --all-namespaces
if [ "$stack" = kubeadm ]; then
    quietly run $kubectl run lookup --image busybox:1.35 --restart OnFailure -- \\
        nslookup kubernetes.default.svc.cluster.local
    quietly wait $kubectl wait pod/lookup --for 'jsonpath={.status.phase}=Succeeded' --timeout 10m
    quietly lookup $kubectl logs lookup
fi
pulumi_step destroy
"""


@app.command()
def demo(
    stack: Annotated[str, typer.Option(help="Which of the shipped stacks to run.")] = "eks",
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Pulumi's own log, and every pod.")] = False,
    tools: ToolsOption = None,
) -> None:
    """Bring a cluster up in one `pulumi up` on a simulated cloud, look at its nodes and pods, and destroy it."""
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
        for name in ("Pulumi.yaml", "__main__.py", f"Pulumi.{stack}.yaml"):
            shutil.copyfile(source / name, Path(scratch, name))
        sys.stdout.flush()
        _run(stack, Path(scratch), tools, verbose=verbose)


def _run(stack: str, folder: Path, tools: str | None, *, verbose: bool) -> None:
    from firstup.cli import demo_report
    from firstup.cli.demo_progress import following

    journal = folder / "journal.jsonl"
    with following(folder, is_shown=not verbose) as runs:
        script = ["sh", "-ec", _SCRIPT, "demo", stack, "aloud" if verbose else ""]
        status = run_in_sandbox(script, speed=_SPEED, journal=journal, cwd=folder, tools=tools)
    hazards = [entry for entry in json_lines(journal) if "hazard" in entry]
    for entry in hazards:
        typer.echo(f"hazard {entry['hazard']}: {entry['subject']}: {entry['event']}", err=True)
    if status and (cause := demo_report.cause_of_failure(folder, runs, verbose=verbose)):
        typer.echo(f"\n{cause}", err=True)
    if status or hazards:
        raise typer.Exit(status or 1)
    show(f"\n{demo_report.what_to_notice(folder, runs, verbose=verbose)}")
    show("\nWhere the time of that simulated `up` went:")
    print_timeline(read_timeline(folder / "up.jsonl", str(folder / "state.out")))
