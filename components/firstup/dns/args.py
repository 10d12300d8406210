"""The descriptions of a DNS zone and of records in it."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import BeforeValidator, Field, model_validator

from firstup.dns import txt
from firstup.dns.names import canonical, is_within, relative
from firstup.dns.values import HostName, NameServers, RecordType, Values, read_values
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.values import AnyCase, Duration, Positive, matching, seconds_in

if TYPE_CHECKING:
    from firstup.dns.dicts import DnsAliasArgsDict, DnsRecordArgsDict, DnsRecordsArgsDict, DnsZoneArgsDict

NEEDS_ZONE_ID = "is required, unless the target is a plain name in this zone. Give the balancer's `zone_id`."

_MAX_RECORDS = 200
_LONGEST_TTL = 2_592_000
_LEAST_SCALEWAY_TTL = 60
_LONGEST_ROUTE53_VALUE = 4000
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
    """The DNS name whose addresses an alias record takes. The short form is that DNS name.

    Unlike a CNAME, an alias may be at the apex of its zone.

    Example:
        ```python
        firstup.DnsAliasArgs(name=balancer.dns_name, zone_id=balancer.zone_id)
        ```
    """

    name: Input[HostName]
    """The DNS name of the alias's target."""
    zone_id: Input[ZoneId] | None = None
    """On Route 53, the ID of the target's hosted zone, such as a load balancer's `zone_id`. A target in the record's
    own zone does not need it."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[DnsAliasArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"name": shorthand}


class DnsRecordArgs(Args):
    """One DNS record, with either `values` or an `alias`. The short form is the values of an A record.

    Example:
        ```python
        firstup.DnsRecordArgs(name="www", type="CNAME", values=["shop.example.com"], ttl="5m")
        ```
    """

    name: Input[str] | None = None
    """The record's DNS name, in full or relative to the zone. `@` means the zone itself. The default is the record's
    key under `records`."""
    type: RecordType = "A"
    """The record's type."""
    values: Values | None = None
    """The record's IP addresses, the one target of a CNAME, or the texts of a TXT record. A text may be plain or in
    quotation marks, and firstup splits a long one. A single value needs no list."""
    alias: DnsAliasArgs | None = None
    """Another DNS name whose addresses the record takes, in place of `values`."""
    ttl: Input[Ttl] = 60
    """The record's time to live, in seconds or with a unit like `5m`. An alias on Route 53 takes the time to live of
    its target."""
    proxied: bool = False
    """With the `manual` backend, whether the zone's host serves its own addresses in place of the record's values, as
    Cloudflare does for a proxied record. firstup then waits until the DNS name has any address."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[DnsRecordArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"values": shorthand}

    @model_validator(mode="after")
    def _has_one_kind_of_value(self) -> Self:
        if (self.values is None) == (self.alias is None):
            raise Invalid("needs exactly one of `values` and `alias`.")
        if self.proxied and self.type == "TXT":
            raise Invalid("does not apply to a TXT record. Remove it.", "proxied")
        if self.alias and self.type in ("CNAME", "TXT"):
            raise Invalid("an alias is of type A or AAAA. Remove this, or give the target under `values`.", "type")
        read_values(self.type, self.values)
        return self


class DnsZoneArgs(Args):
    """An existing DNS zone, and how records get into it.

    Example:
        ```python
        firstup.DnsZoneArgs(backend="route53", zone="example.com")
        ```
    """

    backend: Annotated[Literal["route53", "scaleway", "manual"], AnyCase]
    """The service that hosts the zone. With `manual`, `pulumi up` shows the records for you to create and waits until
    they are served."""
    zone: Input[HostName]
    """The zone's DNS name, like `example.com`."""
    zone_id: Input[ZoneId] | None = None
    """On Route 53, the ID of the hosted zone. By default firstup looks the zone up by name, so give the ID if this
    stack creates the zone."""
    project_id: Input[str] | None = None
    """On Scaleway, the project that holds the zone. The default is the Scaleway provider's project."""
    private: bool = False
    """Whether the zone is missing from public DNS, as is a private hosted zone or a zone that only your own servers
    have."""
    name_servers: NameServers | None = None
    """The DNS names or IP addresses of the zone's authoritative servers. By default firstup finds them."""
    poll_resolver: bool = False
    """With the `manual` backend, whether to poll this machine's resolver where the authoritative servers cannot be
    reached. The resolver may cache the answer that the DNS name does not exist."""
    overwrite: bool = False
    """On Route 53, whether to take over a record that already exists."""
    timeout: Duration | None = None
    """How long firstup waits for each record to be served. The default is 20 minutes, or 1 hour with the `manual`
    backend."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[DnsZoneArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _keys_fit_the_backend(self) -> Self:
        for key, backends in _ONLY_FOR.items():
            if getattr(self, key) not in (None, False) and self.backend not in backends:
                raise Invalid(f"applies only to {' and '.join(backends)}. Remove it, or change `backend`.", key)
        return self


class DnsRecordsArgs(DnsZoneArgs):
    """The arguments of the `DnsRecords` component: one zone, and the records to create in it.

    Example:
        ```python
        firstup.DnsRecordsArgs(backend="route53", zone="example.com", records={"www": ["192.0.2.1"]})
        ```
    """

    records: Annotated[dict[str, DnsRecordArgs], Field(min_length=1, max_length=_MAX_RECORDS)]
    """The records, each under a key of your choice. The key is also the record's DNS name, unless the record has a
    `name`."""
    resolver: bool = False
    """Whether to also wait until this machine's resolver returns the records' values. Set it if this machine is about
    to use the DNS names."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[DnsRecordsArgsDict]) -> None: ...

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
        if record.proxied and self.backend != "manual":
            raise Invalid("applies only to manual. Remove it, or change `backend`.", "proxied")
        if self.backend == "route53" and record.type == "TXT":
            for index, value in enumerate(record.values if isinstance(record.values, list) else []):
                if isinstance(value, str) and len(txt.for_route53(value)) > _LONGEST_ROUTE53_VALUE:
                    message = f"is longer than Route 53's {_LONGEST_ROUTE53_VALUE} characters, once quoted. Shorten it."
                    raise Invalid(message, "values", index)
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
