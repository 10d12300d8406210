"""Domain names as text, in one spelling: lower case, ASCII, with no final dot."""

import re

import dns.exception
import dns.name

ROOT = "."

_LABEL = r"[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?"
_LONGEST_NAME = 253


def canonical(name: str) -> str:
    """Raises `ValueError` for what is not a name. Its first label may be `*`."""
    try:
        text = _in_ascii(name.strip()).removesuffix(".").lower()
    except (dns.exception.DNSException, UnicodeError):
        text = ""
    if len(text) > _LONGEST_NAME or not re.fullmatch(rf"(\*|{_LABEL})(\.{_LABEL})*", text):
        raise ValueError(
            "must be a DNS name like api.example.com, with no scheme or port: "
            "labels of up to 63 letters, digits and -, and 253 characters in all."
        )
    return text


def _in_ascii(name: str) -> str:
    if name.isascii():
        return name
    try:
        return dns.name.from_unicode(name, idna_codec=dns.name.IDNA_2008_Practical).to_text()
    except dns.name.IDNAException:
        # Some registries sell names with symbols, which only the older standard has.
        return dns.name.from_unicode(name, idna_codec=dns.name.IDNA_2003).to_text()


def ancestors(name: str) -> list[str]:
    """The name itself, then each name above it, up to the root."""
    labels = name.split(".")
    return [*(".".join(labels[start:]) for start in range(len(labels))), ROOT]


def is_within(name: str, zone: str) -> bool:
    return zone in ancestors(name)


def is_top_level(zone: str) -> bool:
    """The root counts too."""
    return "." not in zone.strip(".")


def relative(name: str, zone: str) -> str:
    """Empty for the zone's apex."""
    return name.removesuffix(zone).removesuffix(".")
