"""Scalar types, read as people write them."""

import ipaddress
import re
from datetime import timedelta
from typing import Annotated, Any

import pulumi
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from firstup.spec.concealed import MaybeSecret
from firstup.spec.inputs import Input
from firstup.spec.messages import QUOTE_IT, Invalid
from firstup.spec.spelling import AnyCase as AnyCase

ACCOUNT_NUMBERS = range(10**11, 10**12)
"""Twelve digits, which YAML cannot have changed: a number that had a leading zero arrives with fewer."""

_UNIT_SECONDS = {
    word: seconds
    for words, seconds in (
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for word in words.split()
}
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_DURATION_PART = rf"({_NUMBER})\s*({'|'.join(sorted(_UNIT_SECONDS, key=len, reverse=True))})\s*"
_LONGEST_WAIT = timedelta(hours=24)


def matching(pattern: str, wanted: str) -> AfterValidator:
    """Text that must match `pattern` whole, less white space around it; `wanted` finishes "must be ..."."""

    def check(value: str) -> str:
        if not re.fullmatch(pattern, text := value.strip(), re.ASCII):
            raise ValueError(f"must be {wanted}.")
        return text

    return AfterValidator(check)


def seconds_in(text: str) -> float | None:
    """Of `90s` or `1h 30m`, or of a bare number. None for any other text."""
    text = text.strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        return None
    return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in re.findall(_DURATION_PART, text))


def _quoted_version(value: Any) -> Any:
    if isinstance(value, int | float):
        raise ValueError('is a number, and YAML reads 1.30 as 1.3. Put the version in quotes, like "1.36".')
    return value.strip() if isinstance(value, str) else value


def _kubernetes_version(value: Any) -> Any:
    # With two decimals left, the number has lost no zero.
    if isinstance(value, float) and re.fullmatch(r"1\.\d\d", str(value)):
        return str(value)
    return value.strip().lower().removeprefix("v") if isinstance(value, str) else value


def _duration(value: Any) -> timedelta:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    seconds = seconds_in(seconds) if isinstance(seconds, str) else seconds
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise ValueError("must be a duration with its unit, like 90s, 10m or 1h30m.")
    if not 0 < seconds <= _LONGEST_WAIT.total_seconds():
        raise ValueError("must be longer than zero and at most 24h.")
    return timedelta(seconds=seconds)


def _cidr(value: str) -> str:
    try:
        interface = ipaddress.IPv4Interface(value.strip())
    except ValueError:
        raise ValueError("must be an IPv4 range, like 10.0.0.0/16.") from None
    if interface.ip != interface.network.network_address:
        raise ValueError("has host bits set. Write the range's first address, like 10.0.0.0/16, or use /32.")
    return str(interface.network)


def _no_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a whole number, got true or false. Write it like 3.")
    return value


def _as_text(value: Any) -> Any:
    # Other numbers stay refused: YAML has already turned 0123 into 83, and 1.10 into 1.1.
    return (
        str(value).lower()
        if isinstance(value, int) and (isinstance(value, bool) or value in ACCOUNT_NUMBERS)
        else value
    )


def _pairs(given: Any) -> Any:
    def pair(key: str, value: Any) -> Any:
        if isinstance(value, pulumi.Output):
            return value.apply(lambda known: f"{key}={known}")
        if not isinstance(text := _as_text(value), str):
            raise Invalid(f"expected text. {QUOTE_IT}", key)
        return MaybeSecret(f"{key}={text}") if isinstance(text, MaybeSecret) else f"{key}={text}"

    return [pair(key, value) for key, value in given.items()] if isinstance(given, dict) else given


LowerCase = BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given)
UpperCase = BeforeValidator(lambda given: given.strip().upper() if isinstance(given, str) else given)

_WrittenText = Annotated[
    Any, WithJsonSchema({"type": ["string", "boolean", "integer"], "minimum": ACCOUNT_NUMBERS.start})
]

Version = Annotated[str, BeforeValidator(_quoted_version)]
KubernetesVersion = Annotated[Version, BeforeValidator(_kubernetes_version)]
MinorVersion = Annotated[KubernetesVersion, matching(r"1\.[1-9]\d{1,2}", 'a Kubernetes minor version, like "1.36"')]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Cidr = Annotated[str, AfterValidator(_cidr)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_no_bool)]
Positive = Annotated[int, Field(ge=1), BeforeValidator(_no_bool)]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=_WrittenText)]
Word = Annotated[str, matching(r"\S+", "text with no spaces")]
Name = Annotated[
    str,
    matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}", "up to 63 letters, digits, - and _, starting with a letter or digit"),
]
ObjectName = Annotated[
    str, matching(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", "a Kubernetes name: lower-case letters, digits, - and .")
]
NamespaceName = Annotated[
    str,
    matching(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "a Kubernetes name of up to 63 lower-case letters, digits and -"),
]
TextMap = Input[dict[str, Input[Text]]]
_TextList = Input[list[Input[Text]]]
TagList = Annotated[_TextList, BeforeValidator(_pairs, json_schema_input_type=_TextList | TextMap)]
"""A list, or a mapping that becomes `key=value` items."""
