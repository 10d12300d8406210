"""`firstup wait`: a command for each public gate."""

import re
from types import ModuleType
from typing import Annotated

import typer

from firstup.cli.failing import refuse

app = typer.Typer(
    help="Wait for a gate's condition. Exits 0 if it holds, 1 at the deadline, 2 if it could not check, "
    "and 3 on a state that waiting will not fix.",
    no_args_is_help=True,
)

Kubeconfig = Annotated[
    str | None, typer.Option(metavar="FILE", help="Or - for standard input. By default $KUBECONFIG, or ~/.kube/config.")
]
Context = Annotated[str | None, typer.Option(help="By default the kubeconfig's current one.")]
Timeout = Annotated[str | None, typer.Option(help="Like 90s or 10m. By default 10m, and 20m for a name.")]
Namespace = Annotated[str, typer.Option("--namespace", "-n")]


@app.command()
def api(
    permission: Annotated[
        list[str] | None, typer.Option(help="Like 'get jobs.batch'; repeatable. By default a deployer's.")
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """The API server is ready, accepts the credentials and grants the permissions."""
    _waiting().wait_in_cluster("api", {"permissions": permission or None}, kubeconfig, context, timeout)


@app.command()
def nodes(
    count: int = 1,
    label: Annotated[list[str] | None, typer.Option("--label", "-l", metavar="KEY=VALUE", help="Repeatable.")] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """That many nodes with the labels are Ready and not cordoned."""
    pairs = [pair.partition("=") for given in label or [] for pair in given.split(",")]
    labels = {key.strip(): value for key, equals, value in pairs if equals}
    if len(labels) < len(pairs):
        refuse("--label takes KEY=VALUE, and each key once.")
    _waiting().wait_in_cluster("nodes", {"count": count, "labels": labels}, kubeconfig, context, timeout)


@app.command()
def workload(
    name: Annotated[str, typer.Argument(metavar="[KIND/]NAME", help="A Deployment, DaemonSet or StatefulSet.")],
    kind: str = "Deployment",
    namespace: Namespace = "default",
    allow_zero: Annotated[bool, typer.Option("--allow-zero", help="Accept one that wants no pods.")] = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """A workload's current revision is available."""
    prefix, _, bare = name.rpartition("/")
    given = {"workload": bare, "kind": prefix or kind, "namespace": namespace, "allow_zero": allow_zero}
    _waiting().wait_in_cluster("workload", given, kubeconfig, context, timeout)


@app.command()
def crd(
    name: Annotated[str, typer.Argument(help="Like issuers.cert-manager.io.")],
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """A CRD is established and discoverable."""
    _waiting().wait_in_cluster("crd", {"crd": name}, kubeconfig, context, timeout)


@app.command()
def condition(
    api_version: Annotated[str, typer.Argument(help="Like cert-manager.io/v1.")],
    kind: Annotated[str, typer.Argument(help="Like ClusterIssuer.")],
    name: str,
    namespace: Namespace = "default",
    condition_type: Annotated[str, typer.Option("--type")] = "Ready",
    status: str = "True",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """An object shows a condition, for its current generation."""
    subject = {"api_version": api_version, "kind": kind, "name": name, "namespace": namespace}
    wanted = {**subject, "type": condition_type, "status": status}
    _waiting().wait_in_cluster("condition", wanted, kubeconfig, context, timeout)


@app.command()
def field(
    api_version: Annotated[str, typer.Argument(help="Like argoproj.io/v1alpha1.")],
    kind: Annotated[str, typer.Argument(help="Like Application.")],
    name: str,
    path: Annotated[str, typer.Argument(metavar="PATH[=VALUE]", help="Like status.health.status=Healthy.")],
    namespace: Namespace = "default",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """A field of an object has the value or, without one, is not empty."""
    # The first = that is not inside brackets, where a filter has its own.
    place, *value = re.split(r"=(?![^\[]*\])", path, maxsplit=1)
    subject = {"api_version": api_version, "kind": kind, "name": name, "namespace": namespace}
    wanted = {**subject, "path": place, "value": value[0].strip() if value else None}
    _waiting().wait_in_cluster("field", wanted, kubeconfig, context, timeout)


@app.command()
def webhook(
    sample: Annotated[
        str, typer.Argument(metavar="FILE", help="One object, as YAML or JSON, or - for standard input.")
    ],
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    timeout: Timeout = None,
) -> None:
    """A webhook intercepts objects like the sample, and answers dry runs of it."""
    if sample == kubeconfig == "-":
        refuse("only one of the sample and the kubeconfig can come from standard input.")
    found = _waiting().read_object(sample) or {}
    _waiting().wait_in_cluster("webhook", {"sample": found}, kubeconfig, context, timeout)


@app.command()
def name(
    host: str,
    record_type: Annotated[str, typer.Option("--type", help="A, AAAA, CNAME or TXT.")] = "A",
    value: Annotated[list[str] | None, typer.Option(help="Repeatable. By default any value will do.")] = None,
    alias_of: Annotated[str | None, typer.Option(help="A name whose addresses it must have.")] = None,
    zone: Annotated[str | None, typer.Option(help="Needed with --name-server and --private.")] = None,
    name_server: Annotated[list[str] | None, typer.Option(help="Repeatable. By default they are found.")] = None,
    private: Annotated[bool, typer.Option("--private", help="The zone is not in public DNS.")] = False,
    resolver: Annotated[bool, typer.Option("--resolver", help="Then wait for this machine's resolver too.")] = False,
    poll_resolver: Annotated[
        bool, typer.Option("--poll-resolver", help="If the servers are out of reach, risk caching a miss.")
    ] = False,
    timeout: Timeout = None,
) -> None:
    """A DNS name's authoritative servers all give its values. No cache is asked before that."""
    record = {"host": host, "type": record_type, "values": value or None, "alias_of": alias_of}
    place = {"zone": zone, "name_servers": name_server or None, "private": private}
    _waiting().wait_for("name", {**record, **place, "resolver": resolver, "poll_resolver": poll_resolver}, {}, timeout)


@app.command()
def http(
    url: str,
    status: Annotated[list[int] | None, typer.Option(help="Repeatable. By default any 2xx will do.")] = None,
    contains: Annotated[str | None, typer.Option(help="A string that the body must contain.")] = None,
    ca_certificate: Annotated[
        str | None, typer.Option(metavar="FILE", help="An authority to trust in place of the system's.")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="The DNS name is not in public DNS.")] = False,
    timeout: Timeout = None,
) -> None:
    """A GET request to the URL is answered. No resolver is asked before its DNS name exists."""
    authority = ca_certificate and _waiting().read_text(ca_certificate, "the certificate")
    given = {"url": url, "status": status or None, "contains": contains, "ca_certificate": authority}
    _waiting().wait_for("http", {**given, "private": private}, {}, timeout)


@app.command()
def load_balancer(arn: str, timeout: Timeout = None) -> None:
    """AWS calls a load balancer active. Credentials come from the environment, as for the AWS CLI."""
    _waiting().wait_for("load-balancer", {"load_balancer": arn}, {"aws": {}}, timeout)


def _waiting() -> ModuleType:
    """It imports Pulumi, which other commands must not wait for."""
    from firstup.cli import waiting

    return waiting
