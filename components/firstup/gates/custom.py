"""The gate on a `Check` of the user's own. State has the class's import path and its fields as JSON, never code."""

import dataclasses
import functools
import json
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pulumi
import pydantic
import pydantic_core

from firstup._support.importing import importing
from firstup._support.status import Failed, Status, Waiting
from firstup._support.text import sentence
from firstup.errors import ConfigError
from firstup.gates.base import Check
from firstup.gates.loop import CLOUD_API
from firstup.gates.resource import Gate, Timeout
from firstup.spec.messages import problems_of

_MISTAKES = (AttributeError, ImportError, NameError, NotImplementedError, TypeError)


class CustomGate(Gate):
    """Waits until a `Check` of your own is ready.

    The gate runs again when a field of the check or one of `triggers` changes. Deleting the gate runs nothing, so a
    destroy works after the check's module is gone.

    Args:
        name: The resource's name.
        check: The check, or an Output that gives it. A field that holds a secret is encrypted in the state.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what the check needs in `depends_on`.

    Example:
        ```python
        firstup.CustomGate("database", database.address.apply(lambda host: PortIsOpen(host=host)), timeout="5m")
        ```
    """

    def __init__(
        self,
        name: str,
        check: pulumi.Input[Check],
        *,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        given = pulumi.Output.all(check).apply(lambda known: _importable(known[0], name))
        fields: pulumi.Output[str] = given.apply(lambda known: _as_json(known, name))
        kind = pulumi.Output.unsecret(given.apply(type))
        condition = {
            "check": kind.apply(lambda known: f"{known.__module__}:{known.__qualname__}"),
            "fields": fields,
            # The gates' process is never told which values are secret, and may start in another folder.
            "notes": {"isSecret": fields.is_secret(), "folder": kind.apply(_import_root)},
        }
        # What the check returns may repeat a secret, and an option cannot wait to learn whether it has one.
        opts = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(additional_secret_outputs=["found"]))
        super().__init__(name, kind=CustomCheck, condition=condition, timeout=timeout, triggers=triggers, opts=opts)


class CustomCheck(Check):
    pace = CLOUD_API

    check: str
    fields: str
    notes: dict[str, Any]

    def run(self) -> Status:
        try:
            own = self._own
        except Exception as error:
            return Failed(f"{self.check} cannot be loaded", self._told(error), "Make its module importable by itself.")
        try:
            status = own.run()
        except _MISTAKES as error:
            return Failed(f"{self.check} has a mistake", self._told(error), "Correct the check.")
        except Exception as error:
            # Such as a refused connection, which is what a thing that is not ready usually causes.
            return Waiting(f"{self.check} raised {type(error).__name__}", self._told(error))
        if not isinstance(status, Status):
            return Failed(f"{self.check} returned a {type(status).__name__}", advice="Return Ready, Waiting or Failed.")
        return status

    def close(self) -> None:
        if "_own" in vars(self):
            self._own.close()

    @functools.cached_property
    def _own(self) -> Check:
        if (folder := self.notes.get("folder")) and folder not in sys.path:
            sys.path.append(folder)
        with importing():
            kind = pkgutil.resolve_name(self.check)
        own: Check = pydantic.TypeAdapter(kind).validate_json(self.fields)
        return own

    def _told(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        module = getattr(sys.modules.get(self.check.partition(":")[0]), "__file__", None)
        place = next(
            (f" at {Path(one.filename).name}:{one.lineno}" for one in frames[::-1] if one.filename == module), ""
        )
        detail = "its message is left out, since the check holds a secret" if self.notes["isSecret"] else error
        return sentence(f"{type(error).__name__}{place}: {detail}")


def _importable(check: object, name: str) -> Check:
    if not isinstance(check, Check):
        raise ConfigError.at(f"{name}.check", "must be an instance of a subclass of firstup.Check.")
    kind = type(check)
    if "<locals>" in kind.__qualname__ or kind.__module__ in ("__main__", "<run_path>"):
        raise ConfigError.at(
            f"{name}.check",
            f"{kind.__name__} runs in another process, which cannot import it from the program's main file or from "
            "inside a function. Move the class to the top level of a module of its own, such as checks.py.",
        )
    return check


def _as_json(check: Check, name: str) -> pulumi.Output[str]:
    def dump(known: dict[str, Any]) -> str:
        try:
            text = json.dumps(pydantic_core.to_jsonable_python(known), sort_keys=True)
            pydantic.TypeAdapter(type(check)).validate_json(text)
        except pydantic.ValidationError as error:
            raise ConfigError(problems_of(error, f"{name}.check")) from None
        except (pydantic_core.PydanticSerializationError, pydantic.PydanticUserError):
            fix = "Give it strings, numbers, lists and dicts, and make clients inside `run`."
            raise ConfigError.at(f"{name}.check", f"has a field that cannot be stored as JSON. {fix}") from None
        return text

    fields = {one.name: getattr(check, one.name) for one in dataclasses.fields(check) if one.init}
    return pulumi.Output.from_input(_with_secrets(fields)).apply(dump)


def _with_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_secrets(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_secrets, value))
    return pulumi.Output.secret(value.get_secret_value()) if isinstance(value, pydantic.SecretStr) else value


def _import_root(kind: type) -> str:
    file = Path(sys.modules[kind.__module__].__file__ or ".").absolute()
    return str(file.parents[kind.__module__.count(".") + (file.name == "__init__.py")])
