"""Which checks a stack needs, in order."""

import contextlib
from collections.abc import Iterator
from typing import Any

from firstup._pulumi.project import Project
from firstup._support.extras import require
from firstup.cli.doctor import config, engine, names
from firstup.cli.doctor.config import Described, Settings, UnreadableError
from firstup.cli.doctor.engine import CommandError, Stacks
from firstup.cli.doctor.finding import Finding
from firstup.config.stack import CONFIG_KEY
from firstup.dns.network import Network
from firstup.eks.kubeconfig import require_command
from firstup.errors import ConfigError, FirstupError, MissingExtraError
from firstup.gates.api import ApiCheck, ApiGate
from firstup.gates.base import GateRun
from firstup.spec import known

_SDKS = {"aws": "pulumi_aws", "scaleway": "pulumiverse_scaleway"}
_DNS_CLOUDS = {"route53": "aws", "scaleway": "scaleway"}


def examine(project: Project, chosen: str | None, network: Network) -> Iterator[Finding]:
    """Raises `FirstupError` if it cannot tell which stack is meant."""
    stacks = None
    yield (pulumi := engine.check_engine())
    if has_engine := pulumi.level == "ok":
        try:
            stacks = engine.list_stacks()
        except CommandError as error:
            yield Finding("failed", "stack", f"{error}.\nIf the backend is the cause, run `pulumi login`.")
    stack = chosen or (stacks and stacks.current) or _only_stack(project)
    if stacks is not None:
        yield _check_stack(project, stack, stacks)

    settings, cluster = None, None
    try:
        settings = (config.from_engine if stacks and stack in stacks else config.from_files)(project, stack)
    except UnreadableError as error:
        yield error.finding
    else:
        cluster, findings = config.check_config(settings, project)
        yield from findings

    clouds = _clouds(settings, cluster) if settings else []
    packages = ["pulumi_kubernetes", *(_SDKS[cloud] for cloud in clouds)]
    yield engine.check_python(project, packages)
    if has_engine:
        yield from engine.check_plugins(packages)
    if settings is None:
        yield Finding("warning", "credentials", "not checked, and neither is DNS: they follow from the config.")
        return
    for cloud in clouds:
        yield from (findings := list(_check_credentials(cloud, settings, cluster)))
        if cluster and cluster.kind in ("eks", "kapsule") and all(one.level == "ok" for one in findings):
            yield from _check_version(cloud, settings, cluster, is_deployed=bool(stacks and stacks.is_deployed(stack)))
    if cluster:
        yield from _check_sign_in(cluster, settings)
    yield from _check_dns(cluster, network)


def _only_stack(project: Project) -> str:
    found = project.stacks
    if len(found) != 1:
        choices = f", one of: {', '.join(found)}" if found else ""
        raise FirstupError(f"no stack is selected. Give --stack{choices}.")
    return found[0]


def _check_stack(project: Project, stack: str, stacks: Stacks) -> Finding:
    if stack in stacks:
        return Finding("ok", "stack", stack)
    if project.stack_file(stack):
        return Finding("warning", "stack", f"{stack} is not in the backend yet.\nRun: pulumi stack init {stack}")
    return Finding("failed", "stack", f"{stack} has no file, and is not in the backend. Check its name.")


def _clouds(settings: Settings, cluster: Described | None) -> list[str]:
    if cluster is None:
        return [cloud for cloud in _SDKS if any(key.startswith(f"{cloud}:") for key in settings.values)]
    args: Any = cluster.args
    if cluster.kind == "kubeadm":
        dns = args.endpoint.dns
        return sorted({"aws" if args.is_on_ec2 else "", _DNS_CLOUDS.get(dns and dns.backend, "")} - {""})
    if cluster.kind == "kapsule":
        return ["scaleway"]
    return ["aws"] if cluster.kind == "eks" or args.eks_cluster_name is not None else []


def _check_credentials(cloud: str, settings: Settings, cluster: Described | None) -> Iterator[Finding]:
    try:
        require(cloud)
        if cloud == "aws":
            from firstup.cli.doctor import aws

            yield from aws.check_credentials(settings)
        else:
            from firstup.cli.doctor import scaleway

            yield from scaleway.check_credentials(settings, for_clusters=not cluster or cluster.kind == "kapsule")
    except MissingExtraError as error:
        yield Finding("failed", "credentials", str(error))
    except (AttributeError, KeyError, TypeError, ValueError):
        message = f"the stack's {cloud}: settings are not of the shape that the provider takes. See its manual."
        yield Finding("failed", "credentials", message)


def _check_version(cloud: str, settings: Settings, cluster: Described, *, is_deployed: bool) -> Iterator[Finding]:
    args: Any = cluster.args
    if version := known(args.version):
        if cloud == "aws":
            from firstup.cli.doctor.aws import check_version
        else:
            from firstup.cli.doctor.scaleway import check_version
        yield check_version(settings, version, is_deployed=is_deployed)


def _check_sign_in(cluster: Described, settings: Settings) -> Iterator[Finding]:
    args: Any = cluster.args
    if cluster.kind == "eks" and args.endpoint.reachable:
        try:
            require_command(args.kubeconfig, CONFIG_KEY)
        except ConfigError as error:
            yield Finding("failed", "sign-in", str(error))
        else:
            yield Finding("ok", "sign-in", f"`{args.kubeconfig.command}` is on PATH")
    elif cluster.kind == "existing" and args.kubeconfig is not None:

        def declare() -> None:
            # Read anew: a secret's Output does not outlive its evaluation.
            given: Any = config.described().args
            wanted = {} if given.permissions is None else {"permissions": given.permissions}
            ApiGate("api", kubeconfig=given.kubeconfig, **wanted)

        props = settings.evaluate(declare).inputs[-1]
        with contextlib.closing(ApiCheck.load(GateRun(props["condition"], props["access"]))) as check:
            yield Finding.of("sign-in", check.run())


def _check_dns(cluster: Described | None, network: Network) -> Iterator[Finding]:
    yield from names.check_resolver(network)
    if cluster and cluster.kind == "kapsule":
        yield from names.check_reach(network, "scw.cloud")
    if not (cluster and cluster.kind == "kubeadm"):
        return
    args: Any = cluster.args
    if args.is_on_ec2:  # The balancer's own name has a gate too.
        yield from names.check_reach(network, "amazonaws.com")
    endpoint = args.endpoint
    if endpoint.dns:
        yield from names.check_zone(network, endpoint.dns)
    elif endpoint.is_in_public_dns and (name := known(endpoint.name)):
        yield from names.check_name(network, name)
