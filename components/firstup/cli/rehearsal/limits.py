"""Failures that come from the sandbox, or from what a rehearsal was not given, and so show no race."""

import re
from collections.abc import Iterable

_LIMITS = {
    "must support secrets|stand-in cannot run": (
        "the program uses a component that a plugin builds, as awsx, pulumi-eks and helm.v4.Chart do, and a stand-in "
        "cannot build one. Install the real plugin with `pulumi install`, and give its folder with --tools. "
        "Even that builds none for a kind of cluster that the sandbox does not model."
    ),
    "unknown stack|organization name must be": (
        "the program refers to another stack, and the sandbox starts with none. "
        "Give it with --reference STACK=FOLDER, or its outputs with --reference STACK=FILE."
    ),
    "The sandbox does not model": "the program needs something that the sandbox does not model.",
    "The sandbox's account starts with": (
        "the program looks up something that the sandbox does not have. "
        "If another stack makes it, give that with --reference STACK=FOLDER."
    ),
    "did not come alive": "a plugin did not start in time. If the machine is busy, lower --jobs.",
    "no (resource|language) plugin": "the program needs a plugin for which the sandbox has no stand-in. See --tools.",
}
NO_CLUSTER = "the program expects a cluster in a kubeconfig that it does not write. Give it one with --cluster."
NO_EKS_CLUSTER = "the program adds to an EKS cluster of another stack. Give that with --reference STACK=FOLDER."
OWN_NODES = (
    "the program's nodes are instances of its own. In the sandbox, only the nodes of managed groups, Fargate, "
    "Auto Mode and Karpenter join an EKS cluster."
)
NOT_TIMING = (
    "the program fails in the same place without hostile timing, and nothing points to a race. "
    "The cause is an error in the program, or a limit of the sandbox."
)


def limit_in(errors: Iterable[str]) -> str | None:
    said = "\n".join(errors)
    return next((limit for words, limit in _LIMITS.items() if re.search(words, said)), None)
