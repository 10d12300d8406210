"""Argument types for names and for records' values."""

import ipaddress
from typing import Annotated, Any, Literal

import pulumi
from pydantic import AfterValidator, BeforeValidator, Field

from firstup.dns import txt
from firstup.dns.names import canonical
from firstup.spec import Input, Invalid
from firstup.spec.messages import reported_at

_MAX_VALUES = 100
_FAMILIES = {"A": (4, "an IPv4 address, like 192.0.2.1"), "AAAA": (6, "an IPv6 address, like 2001:db8::1")}


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text.strip())
    except ValueError:
        return None


def _host_name(text: str) -> str:
    if _address(text):
        raise ValueError("must be a DNS name, not an address. Addresses go in the `values` of an A or AAAA record.")
    if "*" in text:
        raise ValueError("cannot be a wildcard. Name one host.")
    return canonical(text)


HostName = Annotated[str, AfterValidator(_host_name)]
NameOrWildcard = Annotated[str, AfterValidator(canonical)]
NameServer = Annotated[str, AfterValidator(lambda text: str(_address(text) or _host_name(text)))]
NameServers = Input[list[Input[NameServer]]]
RecordType = Annotated[
    Literal["A", "AAAA", "CNAME", "TXT"], BeforeValidator(lambda kind: kind.upper() if isinstance(kind, str) else kind)
]
Values = Annotated[
    Input[Annotated[list[Input[str]], Field(min_length=1, max_length=_MAX_VALUES)]],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


def read_values(kind: str, values: Any) -> Any:
    """Each plain value in one spelling, and once. Outputs are left as they are. Raises `Invalid`."""
    if not isinstance(values, list):
        return values
    if kind == "CNAME" and len(values) > 1:
        raise Invalid("a CNAME has one target. Keep one.", "values")
    read: list[Any] = []
    for index, value in enumerate(values):
        try:
            value = _read_value(kind, value) if isinstance(value, str) else value
        except ValueError as error:
            raise Invalid(str(error), "values", index) from None
        if not (isinstance(value, str) and value in read):
            read.append(value)
    return read


def resolved_values(kind: str, values: Any, where: str) -> pulumi.Output[list[str]]:
    """`values`, checked once the Outputs among them resolve."""

    def check(known: Any) -> list[str]:
        with reported_at(where):
            return list(read_values(kind, [known] if isinstance(known, str) else list(known)))

    return pulumi.Output.from_input(values).apply(check)


def _read_value(kind: str, value: str) -> str:
    if kind == "CNAME":
        return _host_name(value)
    if kind == "TXT":
        return txt.canonical(value)
    address, (version, wanted) = _address(value), _FAMILIES[kind]
    if address is None or address.version != version:
        other = "use `type: CNAME` or `alias`" if address is None else f"use `type: {'AAAA' if version == 4 else 'A'}`"
        raise ValueError(f"must be {wanted}, in a record of type {kind}. Correct it, or {other}.")
    return str(address)
