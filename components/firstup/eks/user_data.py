"""User data in the one format that EKS can merge with its own: MIME multi-part, or TOML for Bottlerocket."""

import base64
import contextlib
import email
import re
import textwrap
import tomllib

from firstup.eks.node_config import NodeSettings
from firstup.spec import Invalid

_KEY = "user_data"
_MAX_BYTES = 16 * 1024  # EC2's limit, before Base64
_MULTIPART = re.compile(r"(.+\n)*?content-type:\s*multipart/", re.IGNORECASE)
_NODE_CONFIG = re.compile(r"^apiVersion: *[\"']?node\.eks\.aws/", re.MULTILINE)
_TOML_SETTINGS = re.compile(r"(\s*#(?!!).*\n)*\s*\[?settings[.\]]")
_TYPES_BY_START = {
    "#!": "text/x-shellscript",
    "#cloud-config-archive": "text/cloud-config-archive",
    "#cloud-config": "text/cloud-config",
    "#cloud-boothook": "text/cloud-boothook",
    "#include": "text/x-include-url",
    "## template: jinja": "text/jinja2",
}


def prepared(text: str, image_family: str, settings: NodeSettings | None = None) -> str:
    """What goes in the launch template. Raises `Invalid`, whose message never quotes the text."""
    if _is_encoded(text):
        raise Invalid("is encoded in Base64, which firstup would encode again. Give the text itself.", _KEY)
    if image_family == "BOTTLEROCKET":
        _require_toml(text)
        text = settings.for_bottlerocket(text) if settings else text
    elif image_family.startswith("AL"):
        if text and not _MULTIPART.match(text):
            text = _as_multipart(textwrap.dedent(text).lstrip())
        if config := settings and settings.for_nodeadm():
            text = _with_node_config(text, config)
    if len(text.encode()) > _MAX_BYTES:
        raise Invalid("comes to more than the 16 KiB that EC2 takes. Shorten it, or let it download the rest.", _KEY)
    return text


def _is_encoded(text: str) -> bool:
    with contextlib.suppress(ValueError):
        decoded = base64.b64decode("".join(text.split()), validate=True)
        return decoded.lstrip().lower().startswith((b"#!/", b"#cloud-", b"mime-", b"content-type", b"[settings"))
    return False


def _require_toml(text: str) -> None:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise Invalid(
            "is not TOML, and Bottlerocket runs no scripts. Write its settings, or use `os: al2023`.", _KEY
        ) from None


def _with_node_config(document: str, config: str) -> str:
    """First, so that a NodeConfig of the user's own is laid over it."""
    part = f"Content-Type: application/node.eks.aws\n\n{config}\n"
    if not document:
        return (
            f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="firstup"\n\n--firstup\n{part}\n--firstup--\n'
        )
    line = f"--{email.message_from_string(document).get_boundary()}"
    head, found, parts = document.partition(f"\n{line}")
    if not found:
        raise Invalid("is a MIME document with no part, so firstup cannot add its own. Give the script alone.", _KEY)
    return f"{head}\n{line}\n{part}\n{line}{parts}"


def _as_multipart(text: str) -> str:
    if _MULTIPART.match(text):
        return text
    if _TOML_SETTINGS.match(text):
        raise Invalid("holds settings for Bottlerocket, and the pool runs Amazon Linux. Set `os: bottlerocket`.", _KEY)
    kind = next((kind for start, kind in _TYPES_BY_START.items() if text.startswith(start)), None)
    if kind is None and _NODE_CONFIG.search(text):
        kind = "application/node.eks.aws"
    elif kind is None:
        kind, text = "text/x-shellscript", f"#!/bin/bash\n{text}"
    headers = f'Content-Type: {kind}; charset="utf-8"\n'
    if not text.isascii():  # cloud-init garbles other characters in a part that is not encoded.
        headers, text = f"{headers}Content-Transfer-Encoding: base64\n", base64.encodebytes(text.encode()).decode()
    # Not a random one: another text is another template, which rolls the nodes.
    boundary = "firstup"
    while f"--{boundary}" in text:
        boundary += "-part"
    start = f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="{boundary}"\n'
    return f"{start}\n--{boundary}\n{headers}\n{text}\n--{boundary}--\n"
