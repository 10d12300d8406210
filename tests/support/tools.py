"""The engine and plugins of the tests: FIRSTUP_TOOLS, or else .tools once built, or else the sandbox's own."""

import os
from pathlib import Path

import pytest

_BUILT = Path(__file__).resolve().parents[2] / ".tools"
_CHOICE = os.environ.get("FIRSTUP_TOOLS") or (str(_BUILT) if (_BUILT / "pulumi").exists() else "none")

TOOLS = _CHOICE if _CHOICE == "none" else str(Path(_CHOICE).absolute())
HAS_CURRENT_ENGINE = TOOLS != "none" and Path(TOOLS, "pulumi").exists()
HAS_REAL_PLUGIN = TOOLS != "none" and Path(TOOLS, "pulumi-resource-kubernetes").exists()

needs_current_engine = pytest.mark.skipif(not HAS_CURRENT_ENGINE, reason="needs the current engine: run `make tools`")
needs_real_plugin = pytest.mark.skipif(not HAS_REAL_PLUGIN, reason="needs the real Kubernetes plugin: run `make tools`")


def deadline(*, cloud, real):
    """Seconds for a wait that is to run out. The stand-in counts cloud time, and the real plugin real time."""
    return real if HAS_REAL_PLUGIN else cloud
