"""The code of an earlier release, from the repository's history."""

import io
import os
import subprocess
import sys
import tarfile

import pytest

from tests.support.sandbox import REPOSITORY

_COMMITS = {"0.1.0": "0241b1c"}


def environment_of(release, folder):
    """Unpacks the release into `folder`. Under these variables, a program and its gates run on it."""
    archive = subprocess.run(["git", "archive", _COMMITS[release], "components"], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit of {release}, which this copy of the repository lacks")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return {"PYTHONPATH": os.pathsep.join([str(folder / "components"), os.environ["PYTHONPATH"]])}
