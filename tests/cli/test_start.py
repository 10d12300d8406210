"""What is loaded before a command does its work."""

import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.support.sandbox import REPOSITORY

HEAVY = "{'pulumi', 'pydantic', 'grpc', 'boto3', 'kubernetes'}"


@pytest.mark.parametrize("module", ["firstup", "firstup.cli.check", "firstup.cli.app"])
def test_no_heavy_library_is_imported(module):
    code = f"import sys, {module}; print(sorted({HEAVY} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_command_and_the_pack_have_the_projects_version():
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    done = subprocess.run([sys.executable, "-m", "firstup", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"firstup {version}\n")
    assert yaml.safe_load((REPOSITORY / "policies/PulumiPolicy.yaml").read_text())["version"] == version
