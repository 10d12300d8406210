"""Records as people and APIs write them."""

from collections.abc import Iterable

import dns.exception
import dns.name
import dns.rdata

from firstup_sandbox.core.zones import RecordSet, canonical

_NAMED = ("ALIAS", "CNAME", "NS")


def record_set(kind: str, values: Iterable[str], ttl: int) -> RecordSet:
    """Raises `ValueError` for a value that does not fit the type."""
    read = tuple(dict.fromkeys(canonical(value) if kind in _NAMED else value for value in values))
    for value in read:
        try:
            dns.rdata.from_text("IN", "CNAME" if kind == "ALIAS" else kind, value, origin=dns.name.root)
        except dns.exception.DNSException:
            raise ValueError(f"{value} is not valid in a record of type {kind}") from None
    if not read or (kind in ("ALIAS", "CNAME") and len(read) > 1):
        raise ValueError(f"a record of type {kind} cannot have {len(read)} values")
    return RecordSet(read, ttl, is_alias=kind == "ALIAS")


def cname_conflict(keys: Iterable[tuple[str, str]]) -> str | None:
    """A name that has a CNAME beside another record."""
    given = set(keys)
    return next((name for name, kind in given if kind != "CNAME" and (name, "CNAME") in given), None)
