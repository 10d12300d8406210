import re

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts, not_awaited
from firstup_policies.stack import endpoints, kubeadm, types
from firstup_policies.stack.stack import Stack

_HARM = (
    "kubeadm calls the API by DNS name, through a load balancer, so it may fail with 'no such host' or a timeout. "
    "A lookup that comes too early is also cached as a miss, for up to 15 minutes."
)
_LOOP = re.compile(r"\b(?:until|while|for)\b")


def find(stack: Stack) -> Verdicts:
    for run in kubeadm.runs(stack):
        if not run.host:
            if not_awaited(run.command, _api_wiring(stack, run.command)):
                yield Undecided(run.command, "it runs kubeadm behind a load balancer, but its endpoint cannot be read")
        elif not _tolerates_late_endpoint(run):
            records = endpoints.records_for(stack, run.host)
            listeners = endpoints.listeners_of(stack, endpoints.load_balancers_for(stack, run.host, records), run.port)
            if needs := not_awaited(run.command, records + listeners) + _targets(
                stack, run.command, listeners, run.is_init
            ):
                yield Race(run.command, needs, _HARM)
    commands = stack.graph.of_type(types.REMOTE_COMMAND)
    for command in commands:
        if command.get("create") is HIDDEN:
            yield from _check_hidden_scripts(stack, command, commands)


def _tolerates_late_endpoint(run: kubeadm.Run) -> bool:
    """It retries, waits for the name itself, or pins the name to its own machine."""
    loops = [part[start.start() :] for part in re.split(r"\bdone\b", run.script)[:-1] if (start := _LOOP.search(part))]
    pinned = any("/etc/hosts" in line and run.host in line for line in run.script.splitlines())
    retried = re.search(r"\bretry\b.*\bkubeadm\b", run.script)
    return pinned or bool(retried) or any(run.host in loop or re.search(r"kubeadm (init|join)", loop) for loop in loops)


def _targets(stack: Stack, command: Resource, listeners: list[Resource], is_init: bool) -> list[Resource]:
    """The first machine must itself be registered. One that joins needs any machine that is."""
    targets = endpoints.targets_of(stack, listeners)
    needed = (endpoints.own_targets(stack, command, targets) if is_init else []) or targets
    return [] if command.after_any(needed) else [target for target in needed if not target.after(command)] or needed


def _api_wiring(stack: Stack, command: Resource) -> list[Resource]:
    """The API listeners that lead to the command's machine, with that machine's registration."""
    wiring = []
    for listener in endpoints.listeners_of(stack, stack.graph.of_type(types.LOAD_BALANCER), kubeadm.API_PORT):
        if own := endpoints.own_targets(stack, command, endpoints.targets_of(stack, [listener])):
            wiring += [listener, *own]
    return wiring


def _check_hidden_scripts(stack: Stack, command: Resource, commands: list[Resource]) -> Verdicts:
    """A script that is built from the API's name is unknown in a first preview, but its sources give it away."""
    sources = stack.graph.sources(command, "create")
    records = [source for source in sources if source.type in types.RECORDS]
    balancers = [source for source in sources if source.type == types.LOAD_BALANCER]
    listeners = endpoints.listeners_of(
        stack, balancers + endpoints.load_balancers_for(stack, "", records), kubeadm.API_PORT
    )
    own = endpoints.own_targets(stack, command, endpoints.targets_of(stack, listeners))
    needs = not_awaited(command, listeners + own) if own else []
    # It may only write a config file, for a later command on the same machine that is in order.
    later = (
        c for c in commands if c.after(command) and not not_awaited(c, needs) and endpoints.own_targets(stack, c, own)
    )
    if needs and not any(later):
        yield Race(command, needs, f"Its script takes the API's DNS name and runs on a control-plane machine. {_HARM}")


RULE = Rule(
    "bootstrap-before-endpoint",
    "mandatory",
    find,
    summary=(
        "A command that runs kubeadm does not depend on the DNS record or load balancer of the control-plane endpoint."
    ),
    why="""
        `kubeadm init` and `kubeadm join` connect to the control-plane endpoint. A script gives that endpoint as a plain
        string, which creates no dependency. Before kubeadm runs, the DNS record and the load balancer's listener must
        exist, and the first control-plane machine must be registered as a target of the load balancer.

        A DNS lookup that comes before the record exists does lasting harm, because resolvers cache the negative answer.
    """,
    silent=(
        "The endpoint is an IP address, or the stack does not declare the endpoint's DNS record.",
        "The script retries kubeadm, waits in a loop for the DNS name, or writes the DNS name to `/etc/hosts`.",
        "The script is in an instance's user data.",
    ),
    example=Example(
        setup=(
            """
            private_key = pulumi.Config().require_secret("sshPrivateKey")
            record = aws.route53.Record(
                "api",
                zone_id="Z0123456789ABCDEFGHIJ",
                name="api.example.com",
                type="A",
                ttl=60,
                records=["10.0.1.10"],
            )
            """,
        ),
        wrong="""
            # Wrong: kubeadm can look up api.example.com before the record exists.
            command.remote.Command(
                "init",
                connection={"host": "10.0.1.10", "private_key": private_key},
                create="kubeadm init --control-plane-endpoint api.example.com",
            )
        """,
        right="""
            command.remote.Command(
                "init",
                connection={"host": "10.0.1.10", "private_key": private_key},
                create="kubeadm init --control-plane-endpoint api.example.com",
                opts=pulumi.ResourceOptions(depends_on=[record]),
            )
        """,
    ),
)
