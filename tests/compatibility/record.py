"""Stores what this version makes, for every later one to open. Run it as root, once for each release:

python -m tests.compatibility.record
"""

import json
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from firstup_policies.config_files import write_baseline
from firstup_policies.rules import RULES
from tests.compatibility import surface
from tests.policies.recording import report_on
from tests.support.sandbox import REPOSITORY, Sandbox

RELEASES = Path(__file__).with_name("releases")
STACKS = ("eks", "kapsule", "kubeadm")


def record_stack(stack, source, record):
    record.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = Sandbox(Path(scratch))
        for name in ("Pulumi.yaml", f"Pulumi.{stack}.yaml", "__main__.py"):
            shutil.copy(source / name, sandbox.folder)
            shutil.copy(source / name, record)
        run = sandbox.shell(f"pulumi stack init {stack}; pulumi up -y --skip-preview; pulumi stack export > state")
        if run.status:
            sys.exit(run.output)
        state = json.loads((sandbox.folder / "state").read_text())
    # Its secrets stay encrypted, with the sandbox's passphrase, and belong to a cluster that is gone.
    for resource in state["deployment"]["resources"]:
        for with_local_paths in ("sourcePosition", "stackTrace"):
            resource.pop(with_local_paths, None)
    (record / f"{stack}.json").write_text(json.dumps(state, indent=1) + "\n")


def main():
    release = RELEASES / version("firstup")
    if release.exists():
        sys.exit(f"{release} exists, and a release's records never change. Raise the version in pyproject.toml.")
    release.mkdir(parents=True)
    (release / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(surface.current())))
    example = RULES["addon-before-nodes"].example.wrong_program
    (release / "racy.txt").write_text(example)
    write_baseline(str(release / "baseline.json"), report_on(example, "later").findings)
    for stack in STACKS:
        record_stack(stack, REPOSITORY, release)
    record_stack("dev", REPOSITORY / "examples/platform", release / "platform")


if __name__ == "__main__":
    main()
