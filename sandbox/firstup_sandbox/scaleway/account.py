"""The Scaleway account that a run starts with. Any other well-formed secret key is an account of its own."""

import json
from pathlib import Path

from firstup_sandbox.layout import SCALEWAY_URL

PROJECT = "5ca1e0a7-0000-4000-8000-000000000001"
SECRET_KEY = "5ca1e0a7-0000-4000-8000-000000000002"
REGION, ZONE = "fr-par", "fr-par-1"

VARIABLES = {
    "SCW_API_URL": SCALEWAY_URL,
    "SCW_ACCESS_KEY": "SCWSANDBOX0000000000",
    "SCW_SECRET_KEY": SECRET_KEY,
    "SCW_DEFAULT_PROJECT_ID": PROJECT,
    "SCW_DEFAULT_ORGANIZATION_ID": PROJECT,
}


def write_config(folder: Path) -> None:
    """The region and zone are not variables, since the provider lets those override a stack's settings."""
    (folder / "config.yaml").write_text(f"api_url: {SCALEWAY_URL}\ndefault_region: {REGION}\ndefault_zone: {ZONE}\n")


def plugin_variables(folder: Path) -> dict[str, str]:
    """What the real plugin gets in place of `VARIABLES`: the same account, in a file that names no region.

    It warns of every setting that has two sources. A variable counts twice, since Pulumi copies it into the
    provider's settings, and so does a region that both the stack and the file name.
    """
    file = folder / "plugin.yaml"
    file.write_text(json.dumps({name.removeprefix("SCW_").lower(): value for name, value in VARIABLES.items()}))
    return {"SCW_CONFIG_PATH": str(file)}
