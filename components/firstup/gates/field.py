"""The gate on any field of any Kubernetes object."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import pulumi
from pydantic import AfterValidator, BeforeValidator

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import some
from firstup.gates.access import Reachable, access_of
from firstup.gates.condition import ObjectArgs, ObjectCheck
from firstup.gates.resource import Gate, Timeout
from firstup.kube.client import KubeClient
from firstup.kube.conditions import INSTALLER_ADVICE
from firstup.kube.objects import Object, absence, is_leaving, unseen_change
from firstup.spec import Input, parse

if TYPE_CHECKING:
    from firstup.gates.dicts import FieldArgsDict

_KEY = r"(?:\\.|[^.\[\]\\\s{}=*?@,])+"
_STEP = re.compile(
    rf"""\.(?P<key>{_KEY})|\.?\[(?:(?P<index>-?\d+)|(?P<all>\*)|["'](?P<quoted>[^"']+)["']"""
    rf"""|\?\(@\.(?P<where>{_KEY})\s*==\s*["'](?P<equals>[^"']*)["']\))\]"""
)
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_MAX_SHOWN = 80


def _path(given: str) -> str:
    path = "." + given.strip().removeprefix("{").removesuffix("}").removeprefix("$").removeprefix(".")
    if _STEP.sub("", path):
        raise ValueError(
            "must be a path like status.health.status, status.loadBalancer.ingress[0].hostname, "
            'metadata.labels["example.com/tier"] or status.conditions[?(@.type=="Ready")].reason.'
        )
    return path[1:]


def _as_written(value: Any) -> Any:
    """A decimal stays refused, since YAML has already turned 1.10 into 1.1."""
    return json.dumps(value) if isinstance(value, int) else value


class FieldArgs(ObjectArgs):
    """An object, and the value that one of its fields must have.

    Example:
        ```python
        firstup.FieldArgs(api_version="v1", kind="Pod", name="seed", path="status.phase", value="Succeeded")
        ```
    """

    path: Annotated[str, AfterValidator(_path)]
    """The path to the field, like `status.health.status`. The path may hold `[0]`, `[*]`, `["a.b/c"]` and
    `[?(@.type=="Ready")]`, as in kubectl's JSONPath. If the path leads to several fields, all of them must have the
    value."""
    value: Input[Annotated[str, BeforeValidator(_as_written, json_schema_input_type=str | int | bool)]] | None = None
    """The value to wait for. By default any value that is not empty will do."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[FieldArgsDict]) -> None: ...


class FieldGate(Gate):
    """Waits until a field of an object has a value, and the object's controller has seen its last change.

    Args:
        name: The resource's name.
        field: The object, the path to the field, and the value.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what creates the object in `depends_on`.

    Example:
        ```python
        firstup.FieldGate(
            "shop",
            cluster=cluster,
            field={
                "api_version": "argoproj.io/v1alpha1",
                "kind": "Application",
                "namespace": "argocd",
                "name": "shop",
                "path": "status.health.status",
                "value": "Healthy",
            },
        )
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        field: "FieldArgs | FieldArgsDict",
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        args, access = parse(FieldArgs, field, where=f"{name}.field"), access_of(cluster, kubeconfig, name).data
        # The gates' process is never told which values are secret.
        condition = {**args.as_condition(), "isSecret": pulumi.Output.from_input(args.value).is_secret()}
        super().__init__(
            name, kind=FieldCheck, condition=condition, access=access, timeout=timeout, triggers=triggers, opts=opts
        )


class FieldCheck(ObjectCheck):
    path: str
    value: str | None = None
    is_secret: bool = False

    def observe(self, client: KubeClient) -> Status:
        return self.status_of(self.find(client))

    def status_of(self, item: Object | None) -> Status:
        if item is None or is_leaving(item):
            return Waiting(absence(self.title, item), advice=INSTALLER_ADVICE)
        advice = "Check the path, the object's events and its controller's log."
        status = item.get("status")
        observed = status.get("observedGeneration") if isinstance(status, Mapping) else None
        if isinstance(observed, int) and observed < item["metadata"].get("generation", 0):
            return Waiting(unseen_change(self.title), advice=advice)
        found: list[Any] = [item]
        for step in _STEP.finditer(f".{self.path}"):
            found = [below for value in found for below in _follow(value, step)]
        if all(value is None for value in found) or (self.value is None and any(one in _EMPTY for one in found)):
            return Waiting(f"{self.title} has no {self.path}", advice=advice)
        if self.value is None:
            return Ready(f"{self.title} has a {self.path}")
        wrong = sorted({_text(value) for value in found} - {self.value})
        if self.is_secret or self.kind == "Secret":
            seen = f"{self.title} has {'another' if wrong else 'the wanted'} {self.path}"
        elif wrong:
            seen = f"{self.title} has {self.path} = {some(wrong)[:_MAX_SHOWN]}, not {self.value}"
        else:
            seen = f"{self.title} has {self.path} = {self.value}"
        return Waiting(seen, advice=advice) if wrong else Ready(seen)


def _follow(value: Any, step: re.Match[str]) -> Iterator[Any]:
    """A key that is missing gives None, so that one item of a list without it is not overlooked."""
    items = value if isinstance(value, list) else []
    if step["all"]:
        yield from items
    elif step["index"]:
        yield items[index] if -len(items) <= (index := int(step["index"])) < len(items) else None
    elif step["where"]:
        yield from (
            one for one in items if isinstance(one, Mapping) and _text(one.get(step["where"])) == step["equals"]
        )
    else:
        key = step["quoted"] or re.sub(r"\\(.)", r"\1", step["key"])
        yield value.get(key) if isinstance(value, Mapping) else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
