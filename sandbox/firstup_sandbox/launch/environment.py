"""The environment inside a run: the user's own, less every way to a real account, plus the sandbox's settings."""

import os
import shlex
import site
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from firstup_sandbox.accounts import Keyring
from firstup_sandbox.install.programs import CACHE_VARIABLE
from firstup_sandbox.launch import plugin_stubs
from firstup_sandbox.launch.tools import NO_TOOLS, TOOLS_VARIABLE
from firstup_sandbox.layout import (
    AWS_URL,
    AWS_WRAPPER_MODULE,
    DEFAULT_REGION,
    PASSPHRASE,
    PULUMI_WRAPPER_MODULE,
    SETTINGS_VARIABLE,
    Settings,
)
from firstup_sandbox.scaleway import account

_DROPPED_PREFIXES = ("AWS_", "BOTO_", "HELM_", "KUBECONFIG", "KUBERNETES_", "MOTO_", "PULUMI_", "SCW_", "XDG_")
_DROPPED = {"SSH_AUTH_SOCK", "LOCALDOMAIN", "RES_OPTIONS", "KUBECACHEDIR"}
_KEPT_PREFIXES = ("PULUMI_K8S_", "PULUMI_DEBUG_")


def prepare(settings: Settings, outer: Mapping[str, str]) -> dict[str, str]:
    """Lay out the run's private folders, and return the variables that point to them."""
    keyring = Keyring(settings)
    keyring.add_profile("default")
    account.write_config(settings.folder("home", ".config", "scw"))
    plugin_stubs.install_all(settings)
    path = [str(_make_bin(settings)), sysconfig.get_path("scripts"), outer.get("PATH", os.defpath)]
    return {name: value for name, value in outer.items() if _is_harmless(name)} | {
        SETTINGS_VARIABLE: settings.dumps(),
        CACHE_VARIABLE: str(Path(settings.prefix).parent),
        # A run inside this one must not take this one's wrapper for the user's own engine.
        TOOLS_VARIABLE: settings.tools_choice or NO_TOOLS,
        "PATH": os.pathsep.join(path),
        "PWD": str(Path.cwd()),
        "HOME": str(settings.folder("home")),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",  # Pulumi runs pip before each program, and no index is in reach.
        "PULUMI_HOME": str(settings.folder("home", ".pulumi")),
        "PULUMI_BACKEND_URL": f"file://{settings.folder('backend')}",
        "PULUMI_CONFIG_PASSPHRASE": PASSPHRASE,
        "PULUMI_PYTHON_CMD": sys.executable,
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "AWS_ENDPOINT_URL": AWS_URL,
        "AWS_CONFIG_FILE": str(keyring.config_file),
        "AWS_SHARED_CREDENTIALS_FILE": str(keyring.config_file.with_name("credentials")),
        "AWS_REGION": DEFAULT_REGION,
        "AWS_DEFAULT_REGION": DEFAULT_REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_PAGER": "",
        **account.VARIABLES,
    }


def for_cloud(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        **variables,
        "PYTHONDONTWRITEBYTECODE": "",
        "GOGC": "400",  # The control planes are short-lived, so memory is cheaper than collecting it.
        "GRPC_ENABLE_FORK_SUPPORT": "0",
        "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
        "MOTO_IAM_LOAD_MANAGED_POLICIES": "true",
    }


def _is_harmless(name: str) -> bool:
    if name.startswith(_KEPT_PREFIXES):
        return True
    return not (name in _DROPPED or name.startswith(_DROPPED_PREFIXES) or name.lower().endswith("_proxy"))


def _make_bin(settings: Settings) -> Path:
    """The prefix itself stays off PATH, since it holds a Python of its own."""
    folder = settings.folder("bin")
    for name in ("kubectl", "helm"):
        (folder / name).symlink_to(settings.program(name))
    wrappers = {
        "pulumi": [sys.executable, "-P", "-m", PULUMI_WRAPPER_MODULE],
        "python": [sys.executable],
        "python3": [sys.executable],
    }
    for name, words in wrappers.items():
        plugin_stubs.write_script(folder / name, f'exec {shlex.join(words)} "$@"')
    aws = shlex.join([str(settings.program("python")), "-I", str(settings.program("aws"))])
    wrapper = shlex.join([sys.executable, "-P", "-m", AWS_WRAPPER_MODULE])
    script = f'case " $* " in *" get-token "*) exec {wrapper} {aws} "$@";; esac\nexec {aws} "$@"'
    plugin_stubs.write_script(folder / "aws", script)
    return folder
