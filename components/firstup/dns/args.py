"""The descriptions of a DNS zone and of records in it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from firstup.dns.names import canonical, is_within, relative
from firstup.dns.values import HostName, NameServers, RecordType, Values, read_values
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.values import AnyCase, Duration, Positive, matching, seconds_in

NEEDS_ZONE_ID = "is required, unless the target is a plain name in this zone. Give the balancer's `zone_id`."

_MAX_RECORDS = 200
_LONGEST_TTL = 2_592_000
_LEAST_SCALEWAY_TTL = 60
_COMMON_ENDINGS = ("com", "net", "org", "io")
_ONLY_FOR = {
    "zone_id": ("route53",),
    "overwrite": ("route53",),
    "project_id": ("scaleway",),
    "poll_resolver": ("manual",),
    "private": ("route53", "manual"),
}


def _in_seconds(given: Any) -> Any:
    return seconds_in(given) or given if isinstance(given, str) else given


Ttl = Annotated[Positive, Field(le=_LONGEST_TTL), BeforeValidator(_in_seconds, json_schema_input_type=int | str)]
ZoneId = Annotated[
    str,
    BeforeValidator(lambda given: given.removeprefix("/hostedzone/") if isinstance(given, str) else given),
    matching(r"[A-Z0-9]{1,32}", "a hosted zone's ID, like Z0123456789ABC"),
]


class DnsAliasArgs(Args):
    """A name whose addresses the record takes. Unlike a CNAME, it may be at the apex. Short form: the name."""

    name: Input[HostName]
    zone_id: Input[ZoneId] | None = None
    """For Route 53, the target's hosted zone: a load balancer's `zone_id`. Not needed within the same zone."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"name": shorthand}


class DnsRecordArgs(Args):
    """One name and type, with its values or an alias. Short form: the values of an A record."""

    name: Input[str] | None = None
    """Whole, or relative to the zone; `@` is the zone itself. By default the record's key."""
    type: RecordType = "A"
    values: Values | None = None
    """Addresses, or a CNAME's one target."""
    alias: DnsAliasArgs | None = None
    ttl: Input[Ttl] = 60
    """In seconds, or with a unit. A Route 53 alias takes its target's."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"values": shorthand}

    @model_validator(mode="after")
    def _has_one_kind_of_value(self) -> Self:
        if (self.values is None) == (self.alias is None):
            raise Invalid("needs exactly one of `values` and `alias`.")
        if self.alias and self.type == "CNAME":
            raise Invalid("an alias is of type A or AAAA. Remove this, or give the target under `values`.", "type")
        read_values(self.type, self.values)
        return self


class DnsZoneArgs(Args):
    """An existing zone, and who enters records in it."""

    backend: Annotated[Literal["route53", "scaleway", "manual"], AnyCase]
    """With `manual`, `pulumi up` shows the records to create and waits until they are served."""
    zone: Input[HostName]
    """Its name, like `example.com`."""
    zone_id: Input[ZoneId] | None = None
    """For Route 53. By default it is looked up by name; give it if this stack makes the zone."""
    project_id: Input[str] | None = None
    """For Scaleway. By default the provider's."""
    private: bool = False
    """The zone is not in public DNS: a private hosted zone, or one that only your own servers have."""
    name_servers: NameServers | None = None
    """Names or addresses of its authoritative servers. By default they are found."""
    poll_resolver: bool = False
    """For `manual`, where those servers cannot be reached: poll this machine's resolver, which may cache a miss."""
    overwrite: bool = False
    """For Route 53: take over a record that exists already."""
    timeout: Duration | None = None
    """The deadline of each name gate: 20m by default, 1h for `manual`."""

    @model_validator(mode="after")
    def _keys_fit_the_backend(self) -> Self:
        for key, backends in _ONLY_FOR.items():
            if getattr(self, key) not in (None, False) and self.backend not in backends:
                raise Invalid(f"applies only to {' and '.join(backends)}. Remove it, or change `backend`.", key)
        return self


class DnsRecordsArgs(DnsZoneArgs):
    """Records in one zone."""

    records: Annotated[dict[str, DnsRecordArgs], Field(min_length=1, max_length=_MAX_RECORDS)]
    """By a key of your choice, which is also the record's name unless it states one."""
    resolver: bool = False
    """Also wait until this machine's resolver gives the values. Set it if this machine is about to use the names."""

    @model_validator(mode="after")
    def _records_fit_the_zone(self) -> Self:
        zone, types_by_name = known(self.zone), dict[str, set[str]]()
        for key, record in self.records.items():
            try:
                self._check_for_backend(record, zone)
                if zone and (given := known(key if record.name is None else record.name)) is not None:
                    name = full_name(given, zone)
                    _check_place(name, record, zone, types_by_name.setdefault(name, set()))
            except Invalid as error:
                raise error.under("records", key) from None
            except ValueError as error:
                raise Invalid(str(error), "records", key, *([] if record.name is None else ["name"])) from None
        return self

    def _check_for_backend(self, record: DnsRecordArgs, zone: str | None) -> None:
        alias = record.alias
        if self.backend == "scaleway":
            if (known(record.ttl) or _LEAST_SCALEWAY_TTL) < _LEAST_SCALEWAY_TTL:
                raise Invalid(f"is below Scaleway's least, {_LEAST_SCALEWAY_TTL}. Raise it.", "ttl")
            if record.type != "CNAME" and record.values is not None and known(record.values) is None:
                raise Invalid(
                    "on Scaleway each value is a resource. Give a plain list, of Outputs if need be.", "values"
                )
        if self.backend == "route53" and alias and alias.zone_id is None:
            target = known(alias.name)
            if target is None or (zone and not is_within(target, zone)):
                raise Invalid(NEEDS_ZONE_ID, "alias", "zone_id")


def full_name(given: str, zone: str) -> str:
    """Raises `ValueError` for a name that is, or looks, outside the zone."""
    if given.strip() in ("", "@"):
        return zone
    name = canonical(given)
    if is_within(name, zone):
        return name
    looks_whole = "." in name and name.rpartition(".")[2] in (*_COMMON_ENDINGS, zone.rpartition(".")[2])
    if looks_whole or given.strip().endswith("."):
        raise ValueError(f"is not in the zone {zone}. Correct one of the two, or write it out as {name}.{zone}.")
    return canonical(f"{name}.{zone}")


def _check_place(name: str, record: DnsRecordArgs, zone: str, taken: set[str]) -> None:
    if record.type == "CNAME" and not relative(name, zone):
        raise Invalid("a CNAME cannot be at the zone's apex. Use `alias`.", "type")
    if record.type in taken:
        raise Invalid(f"repeats the {record.type} record of {name}. Put all values in one record.")
    if taken and "CNAME" in {*taken, record.type}:
        raise Invalid(f"a CNAME cannot share {name} with another record. Keep one.")
    values = known(read_values(record.type, record.values)) or []
    if name in (known(record.alias.name) if record.alias else None, *map(known, values)):
        raise Invalid("points at itself. Give another target.")
    taken.add(record.type)
