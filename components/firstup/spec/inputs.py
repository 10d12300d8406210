"""Fields that take Pulumi `Input`s: a plain value is checked at once, an Output when it resolves."""

import functools
import inspect
import operator
from typing import Annotated, Any, TypeAlias, TypeVar, get_args, get_origin

import pulumi
import pydantic
from pydantic_core import core_schema

from firstup.errors import ConfigError
from firstup.spec.concealed import Concealed, MaybeSecret
from firstup.spec.messages import problems_of

T = TypeVar("T")

SECURE_VALUE = {"type": "object", "required": ["secure"]}
"""The JSON Schema of what `pulumi config set --secret` writes."""


class _MayBeOutput:
    def __get_pydantic_core_schema__(self, source: Any, handler: pydantic.GetCoreSchemaHandler) -> Any:
        plain = functools.reduce(operator.or_, (a for a in get_args(source) if get_origin(a) is not pulumi.Output))

        def check(value: Any, now: pydantic.ValidatorFunctionWrapHandler, info: pydantic.ValidationInfo) -> Any:
            if isinstance(value, Concealed):
                return Concealed(now(value.plain))
            if isinstance(value, MaybeSecret):
                # A flag or a zero hides nothing, and as an Output it would pass for true.
                checked = now(str(value))
                return Concealed(checked) if checked and checked is not True else checked
            if isinstance(value, pulumi.Output) or inspect.isawaitable(value):
                return pulumi.Output.from_input(value).apply(lambda got: _check_late(plain, got, info.field_name))
            return now(value)

        return core_schema.with_info_wrap_validator_function(check, handler.generate_schema(plain))

    def __get_pydantic_json_schema__(self, schema: Any, handler: pydantic.GetJsonSchemaHandler) -> Any:
        return {"anyOf": [handler(schema), SECURE_VALUE]}


def _check_late(plain: Any, value: Any, field: str | None) -> Any:
    try:
        return pydantic.TypeAdapter(plain).validate_python(value)
    except pydantic.ValidationError as error:
        raise ConfigError(problems_of(error, f"the Output given as {field or 'an argument'}")) from None


Input: TypeAlias = Annotated[T | pulumi.Output[T], _MayBeOutput()]


def known(value: T | pulumi.Output[T]) -> T | None:
    """The value if it is plain, for checks that run before any resource exists."""
    return None if isinstance(value, pulumi.Output) else value
