"""The dynamic provider of every gate.

Pulumi stores this module's path and the class's name in state, and loads them for a destroy: neither may change.
The object has no attributes; all that a gate needs is in its versioned inputs.
"""

from typing import Any

from pulumi import dynamic

from firstup.gates import lifecycle


class GateProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def check(self, olds: dict[str, Any], news: dict[str, Any]) -> dynamic.CheckResult:
        return dynamic.CheckResult(lifecycle.check(olds, news), [])

    def diff(self, _id: str, olds: dict[str, Any], news: dict[str, Any]) -> dynamic.DiffResult:
        lifecycle.validate(olds, news)
        if lifecycle.is_replaced(olds, news):
            return dynamic.DiffResult(changes=True, replaces=["condition"])
        return dynamic.DiffResult(changes=lifecycle.is_due(olds, news))

    def create(self, props: dict[str, Any]) -> dynamic.CreateResult:
        return dynamic.CreateResult(props["name"], lifecycle.create(props))

    def update(self, _id: str, olds: dict[str, Any], news: dict[str, Any]) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(lifecycle.update(olds, news))

    def delete(self, _id: str, props: dict[str, Any]) -> None:
        lifecycle.delete(props)
