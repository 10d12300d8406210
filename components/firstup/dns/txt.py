"""TXT values in one spelling: as a zone file has them, in quoted strings of at most 255 bytes."""

import re

import dns.exception
import dns.tokenizer

_STRING_BYTES = 255
_LONGEST_VALUE = 65_000  # a DNS message holds 64 KiB
_SPLIT_FOR_TERRAFORM = re.compile(r'[^"]+(" ?"[^"]+)+')


def canonical(value: str) -> str:
    """Of plain text, or of quoted strings. Raises `ValueError`."""
    if len(content := content_of(value)) > _LONGEST_VALUE:
        raise ValueError("is longer than a DNS answer can be. Shorten it.")
    return quoted(content)


def content_of(value: str) -> bytes:
    """A value's strings are joined, as SPF and DKIM read them, so it does not matter where it was split."""
    if re.match(r'[\s(]*"', value):
        return _unquoted(value)
    text = value.strip("\r\n")  # A block in YAML ends with a line break.
    is_split = len(text) > _STRING_BYTES and _SPLIT_FOR_TERRAFORM.fullmatch(text)
    return (re.sub(r'" ?"', "", text) if is_split else text).encode()


def quoted(content: bytes, *, octal: bool = False) -> str:
    """A zone file has the code of an unprintable byte in decimal. Route 53 wants it in `octal`."""

    def escaped(byte: int) -> str:
        if not " " <= (character := chr(byte)) <= "~":
            return f"\\{byte:03o}" if octal else f"\\{byte:03d}"
        return f"\\{character}" if character in '"\\' else character

    strings = [content[start : start + _STRING_BYTES] for start in range(0, len(content), _STRING_BYTES)] or [b""]
    return " ".join(f'"{"".join(map(escaped, string))}"' for string in strings)


def for_route53(value: str) -> str:
    return quoted(content_of(value), octal=True)


def _unquoted(value: str) -> bytes:
    try:
        # The brackets let the strings lie on several lines.
        tokens = dns.tokenizer.Tokenizer(f"({value}\n)").get_remaining()
        if all(token.is_quoted_string() for token in tokens):
            return b"".join(token.unescape_to_bytes().value for token in tokens)
    except (dns.exception.DNSException, ValueError):
        pass
    raise ValueError(
        'starts with a quotation mark, so it must be quoted strings like "one" "two", with \\" for a quotation mark '
        "inside. Correct it, or give the text without quotation marks around it."
    )
