"""Where this copy of firstup came from. It is on no index, so pip must never be left to look its name up."""

import json
import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


def requirement(extra: str) -> str | None:
    """A line for requirements.txt that names the same source. None if the installer recorded none."""
    origin = _origin()
    if "url" not in origin:
        return None
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        # Older pips, such as the one in Python 3.11's venvs, refuse a repository's URL that has no host.
        url = url.replace("file:///", "file://localhost/", 1)
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return f"firstup[{extra}] @ {url}"


def install_advice(extra: str) -> str:
    """A sentence that ends in the command that adds an extra to this Python."""
    origin, pip = _origin(), [sys.executable, "-m", "pip", "install"]
    if origin.get("dir_info", {}).get("editable"):
        folder = unquote(urlsplit(origin["url"]).path)
        return "Run: " + shlex.join([*pip, "--editable", f"{folder}[{extra}]"])
    if line := requirement(extra):
        return f"Run: {shlex.join([*pip, line])}"
    return f"In a checkout of firstup, run: {shlex.join([*pip, f'.[{extra}]'])}"


def shipped_project() -> Path:
    """The folder with the program and its stacks: inside the package in a wheel, the root in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "shipped" if (package / "shipped").is_dir() else package.parents[1]


def _origin() -> dict[str, Any]:
    """As in PEP 610, which leaves credentials out."""
    try:
        return dict(json.loads(metadata.distribution("firstup").read_text("direct_url.json") or "{}"))
    except (metadata.PackageNotFoundError, ValueError):
        return {}
