"""What every process of one run agrees on: its settings, folders and addresses."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

SETTINGS_VARIABLE = "FIRSTUP_SANDBOX"
PLUGIN_PREFIX = "pulumi-resource-"
PASSPHRASE = "sandbox"
DEFAULT_REGION = "eu-west-1"
AWS_PORT = 4566
AWS_URL = f"http://127.0.0.1:{AWS_PORT}"
SCALEWAY_PORT = 4567
SCALEWAY_URL = f"http://127.0.0.1:{SCALEWAY_PORT}"
RESOLVER_ADDRESS = "127.0.0.53"
NAME_SERVER_ADDRESS = "127.0.0.54"

# Started with `python -m`. They are strings because the code that starts them must not import them.
CLOUD_MODULE = "firstup_sandbox.cloud"
INIT_MODULE = "firstup_sandbox.launch.init"
PULUMI_WRAPPER_MODULE = "firstup_sandbox.launch.pulumi_wrapper"
AWS_WRAPPER_MODULE = "firstup_sandbox.launch.aws_wrapper"


@dataclass(frozen=True)
class Settings:
    prefix: str
    """Where the programs are installed."""
    root: str
    """A mount point. Each run puts a private tmpfs there, so that even a killed run leaves no file."""
    speed: float
    seed: int | None
    journal: str | None
    hostile: bool = False
    lagging: Sequence[str] = ()
    host_requests: int = -1
    """The descriptor on which the launcher takes requests; see `install.host_requests`."""
    tools: Mapping[str, str] = field(default_factory=dict)
    """The programs that take the place of the sandbox's own, by name."""
    tools_choice: str = ""
    """The folder that they are from, if any."""
    charts: str | None = None
    """A folder of the user's chart archives."""

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def program(self, name: str) -> Path:
        return Path(self.tools.get(name) or Path(self.prefix, "bin", name))

    def folder(self, *names: str) -> Path:
        folder = Path(self.root, *names)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def own_journal(self) -> Path:
        return Path(self.root, "journal.jsonl")

    @property
    def trusted(self) -> Path:
        """A folder with the certificate of the chart repository's authority."""
        return self.folder("trusted")

    @property
    def plugin_socket(self) -> str:
        # An abstract name belongs to the network namespace, and has no path that could be too long.
        return "\0firstup-sandbox-plugins"
