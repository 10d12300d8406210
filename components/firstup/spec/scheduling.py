"""Labels, taints and tolerations as arguments."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

import pulumi
from pydantic import model_validator

from firstup.spec.base import Args, Invalid
from firstup.spec.inputs import Input
from firstup.spec.values import AnyCase, Text, matching

if TYPE_CHECKING:
    from firstup.spec.dicts import TaintArgsDict, TolerationArgsDict

_LABEL_WORD = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
_LABEL_RULE = "up to 63 letters, digits, -, _ and ., with a letter or digit at each end"

LabelKey = Annotated[str, matching(rf"([a-z0-9.-]{{1,253}}/)?{_LABEL_WORD}", f"an optional prefix/ and {_LABEL_RULE}")]
LabelValue = Annotated[Text, matching(f"({_LABEL_WORD})?", _LABEL_RULE)]
Labels = Input[dict[LabelKey, Input[LabelValue]]]
Effect = Annotated[Literal["NoSchedule", "PreferNoSchedule", "NoExecute"], AnyCase]


def _kubectl_form(shorthand: Any) -> Any:
    """`key=value:Effect`, where the value and the effect may be left out."""
    if not isinstance(shorthand, str):
        return shorthand
    pair, _, effect = shorthand.partition(":")
    key, has_value, value = pair.partition("=")
    return {"key": key, "value": value if has_value else None, "effect": effect or None}


class TaintArgs(Args):
    """A Kubernetes taint on a pool's nodes. The short form is kubectl's: `gpu=true:NoSchedule`.

    Example:
        ```python
        firstup.TaintArgs(key="gpu", value="true", effect="NoSchedule")
        ```
    """

    key: Input[LabelKey]
    """The taint's key."""
    value: Input[LabelValue] = ""
    """The taint's value, which is empty by default."""
    effect: Effect = "NoSchedule"
    """What the taint does to pods that do not tolerate it."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[TaintArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return _kubectl_form(shorthand)

    def as_kubernetes(self) -> dict[str, str | pulumi.Output[str]]:
        return {"key": self.key, "value": self.value, "effect": self.effect}


class TolerationArgs(Args):
    """A Kubernetes toleration for an add-on's pods. The short form is that of a taint: `gpu=true:NoSchedule`.

    Example:
        ```python
        firstup.TolerationArgs(key="gpu", effect="NoSchedule")
        ```
    """

    key: LabelKey | None = None
    """The key of the taint to tolerate. A toleration with no key and no value tolerates every taint."""
    operator: Annotated[Literal["Exists", "Equal"], AnyCase] | None = None
    """How the taint's value is matched. The default is `Equal` if `value` is given, and otherwise `Exists`."""
    value: LabelValue | None = None
    """The value that the taint must have. By default every value of the key is tolerated."""
    effect: Effect | None = None
    """The effect that the taint must have. By default every effect is tolerated."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[TolerationArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return _kubectl_form(shorthand)

    @model_validator(mode="after")
    def _as_the_api_server_requires(self) -> Self:
        if self.key is None and self._operator() == "Equal":
            raise Invalid("is missing. Name the taint, or drop `operator` and `value` to tolerate every taint.", "key")
        if self.value and self._operator() == "Exists":
            raise Invalid("is given, but the operator Exists tolerates every value. Drop one of the two.", "value")
        return self

    def _operator(self) -> str:
        return self.operator or ("Exists" if self.value is None else "Equal")

    def as_kubernetes(self) -> dict[str, str]:
        fields = {"key": self.key, "operator": self._operator(), "value": self.value, "effect": self.effect}
        return {name: value for name, value in fields.items() if value is not None}
