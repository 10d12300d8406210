import re
from itertools import combinations

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts
from firstup_policies.stack import endpoints, kubeadm, types
from firstup_policies.stack.stack import Stack

_HARM = "Each adds a member to etcd. Two at once can cost etcd its quorum, and then the joins fail."
_EXTERNAL_ETCD = re.compile(r"\betcd:\s+external:")


def find(stack: Stack) -> Verdicts:
    runs = kubeadm.runs(stack)
    inits = [run for run in runs if run.is_init]
    external = [init for init in inits if _EXTERNAL_ETCD.search(init.script)]
    joins = [run for run in runs if run.joins_control_plane]
    joins = [join for join in joins if not any(_same_cluster(join, init, inits) for init in external)]
    # In this order, no suggested edge closes a cycle.
    depth = {join.command: sum(join.command.after(other.command) for other in joins) for join in joins}
    joins.sort(key=lambda join: (depth[join.command], join.command.urn))
    for position, join in enumerate(joins):
        rivals = [run for run in joins[:position] if join.command.unordered_with(run.command)]
        if needs := [run.command for run in rivals if _same_cluster(join, run, inits)]:
            yield Race(join.command, needs, _HARM)
    yield from _check_hidden_scripts(stack, [init.command for init in inits])


def _same_cluster(first: kubeadm.Run, second: kubeadm.Run, inits: list[kubeadm.Run]) -> bool:
    if first.host and second.host:
        return (first.host, first.port) == (second.host, second.port)
    # Without a name to go by, runs belong together if they follow the same inits, or none in this stack.
    ours, theirs = (
        [init for init in inits if run is init or run.command.after(init.command)] for run in (first, second)
    )
    return ours == theirs


def _check_hidden_scripts(stack: Stack, inits: list[Resource]) -> Verdicts:
    """Scripts that carry a join token are unknown at first and secret later."""
    commands = [
        c for c in stack.graph.of_type(types.REMOTE_COMMAND) if c.get("create") is HIDDEN and c.after_any(inits)
    ]
    if len(commands) < 2:
        return
    listeners = endpoints.listeners_of(stack, stack.graph.of_type(types.LOAD_BALANCER), kubeadm.API_PORT)
    targets = endpoints.targets_of(stack, listeners)
    on_controllers = [command for command in commands if endpoints.own_targets(stack, command, targets)]
    for first, second in combinations(sorted(on_controllers, key=lambda command: command.urn), 2):
        if first.unordered_with(second):
            yield Undecided(
                second, f"it runs beside {first.label} on the control plane, and neither script can be read"
            )
            return


RULE = Rule(
    "parallel-control-plane-joins",
    "mandatory",
    find,
    summary="Two commands can join control-plane machines to the same cluster at the same time.",
    why="""
        Each `kubeadm join --control-plane` adds a member to etcd. While a member is being added, etcd can need all of
        its other members for a quorum. Control-plane machines must therefore join one after another, in any order.
    """,
    silent=(
        "The commands join worker nodes.",
        "The cluster uses external etcd.",
        "The commands join different clusters.",
    ),
    example=Example(
        setup=(
            """
            private_key = pulumi.Config().require_secret("sshPrivateKey")
            join = "kubeadm join api.example.com:6443 --control-plane --discovery-file /root/cluster.conf"
            second = command.remote.Command(
                "second",
                connection={"host": "10.0.1.11", "private_key": private_key},
                create=join,
            )
            """,
        ),
        wrong="""
            # Wrong: the third machine joins at the same time as the second.
            command.remote.Command(
                "third",
                connection={"host": "10.0.1.12", "private_key": private_key},
                create=join,
            )
        """,
        right="""
            command.remote.Command(
                "third",
                connection={"host": "10.0.1.12", "private_key": private_key},
                create=join,
                opts=pulumi.ResourceOptions(depends_on=[second]),
            )
        """,
    ),
)
