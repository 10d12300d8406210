"""The base of every `Args` class, and the one way to build one."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import pydantic

from firstup.errors import ConfigError
from firstup.spec.concealed import MaybeSecret, suspected, with_suspects_concealed
from firstup.spec.limits import MAX_ITEMS, require_at_most, stated_limit
from firstup.spec.messages import Invalid, UnknownKey, problems_of
from firstup.spec.spelling import nearest, normalized_key

__all__ = ["Args", "Invalid", "Switch", "nearest", "parse"]

A = TypeVar("A", bound="Args")

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(pydantic.BaseModel)


class _RaisesConfigError(ModelMetaclass):
    # A type checker that saw this would no longer check the `__init__` that each class declares for it.
    if not TYPE_CHECKING:
        # Not `__init__`: pydantic would call that for nested values too, and lose their paths.
        def __call__(cls, /, **fields: Any) -> Any:  # noqa: N805  # a metaclass
            return parse(cls, fields, where=cls.__name__)


class Args(pydantic.BaseModel, metaclass=_RaisesConfigError):
    """Keys may be snake_case, camelCase or kebab-case, in any letter case. A key set to null is a key left out."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True)
    synonyms: ClassVar[Mapping[str, str]] = {}
    """Other words for some keys."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        """Turn a value that is not a mapping into one, for classes that have a short form."""
        return shorthand

    @pydantic.model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, given: Any) -> Any:
        # `pulumi config set --path` can store an empty mapping only as text.
        if given is None or (isinstance(given, str) and given in ("", "{}")):
            return {}
        if not isinstance(given, Mapping | cls):
            given = suspected(cls.expand(given)) if isinstance(given, MaybeSecret) else cls.expand(given)
        if not isinstance(given, Mapping):
            return given
        require_at_most(MAX_ITEMS, given)
        keys = _keys(cls)
        fields: dict[str, Any] = {}
        for key, value in given.items():
            name, most = keys.get(normalized_key(str(key)), (None, 0))
            if name is None:
                fields[str(key)] = UnknownKey(nearest(str(key).lower(), cls.model_fields), tuple(cls.model_fields))
            elif name in fields:
                raise Invalid("is given twice, in two spellings. Keep one.", name)
            elif value is not None:
                require_at_most(most, value, name)
                fields[name] = value
        return fields

    @pydantic.field_validator("*")
    @classmethod
    def _conceal_free_form_text(cls, value: Any) -> Any:
        return with_suspects_concealed(value)


class Switch(Args):
    """Settings that are on when given. Short form: `true` or `false`."""

    enabled: bool = True
    """Whether the feature is on. Giving any of the feature's settings turns it on, unless this key is false."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"enabled": shorthand} if isinstance(shorthand, bool | str) else shorthand


def parse(
    cls: type[A], args: A | Mapping[str, Any] | None, fields: Mapping[str, Any] | None = None, *, where: str
) -> A:
    """Validate `args`, with `fields` laid over it. Paths in errors start at `where`."""
    if isinstance(args, cls):
        if not fields:
            return args
        args = {name: getattr(args, name) for name in args.model_fields_set}
    if fields and not isinstance(args, Mapping | None):
        raise ConfigError.at(where, f"expected {cls.__name__} or a dict. Pass resource options as `opts=`.")
    try:
        return cls.model_validate({**(args or {}), **fields} if fields else args)  # type: ignore[dict-item]
    except pydantic.ValidationError as error:
        # The cause would print the values, which may be secret.
        raise ConfigError(problems_of(error, where)) from None


@functools.cache
def _keys(cls: type[Args]) -> dict[str, tuple[str, int]]:
    """By a squeezed key: its field, and the most items that it takes."""
    words = {name: name for name in cls.model_fields} | dict(cls.synonyms)
    return {
        normalized_key(word): (name, stated_limit(cls.model_fields[name]) or MAX_ITEMS) for word, name in words.items()
    }
