"""Makes a Pulumi project and runs things in the sandbox, through the real command line.

    @pytest.mark.engine
    def test_it_comes_up(sandbox):
        sandbox.project("import pulumi; pulumi.export('a', 1)", config={"aws:region": "eu-west-1"})
        run = sandbox.shell("pulumi stack init dev; pulumi up --yes")
        assert run.status == 0, run.output
        assert run.hazards == []

Each `shell`, `python` or `call` is one sandbox with an empty cloud and backend. Files in `sandbox.folder` stay.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import yaml

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED_CASES = REPOSITORY.parent / "shared" / "cases"
SANDBOX_RUN = [sys.executable, "-m", "firstup", "sandbox", "run"]
_HUNG_AFTER_SECONDS = 1200


def shipped_program() -> str:
    return (REPOSITORY / "__main__.py").read_text()


def copy_shipped(stack: str, folder: Path) -> None:
    for name in ("Pulumi.yaml", f"Pulumi.{stack}.yaml", "__main__.py"):
        shutil.copy(REPOSITORY / name, folder)


@dataclass(frozen=True, repr=False)
class Run:
    status: int
    output: str
    """Standard output and standard error, interleaved."""
    journal: list[dict[str, Any]]

    @property
    def hazards(self) -> list[str]:
        return [entry["hazard"] for entry in self.journal if "hazard" in entry]

    def events(self, subject_prefix: str) -> list[str]:
        return [entry["event"] for entry in self.journal if entry["subject"].startswith(subject_prefix)]


class Sandbox:
    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / "project"
        self.folder.mkdir()
        self._journal = scratch / "journal.jsonl"

    def project(
        self, program: str | Path, *, name: str = "test", stack: str = "dev", config: Mapping[str, Any] | None = None
    ) -> Path:
        """Write a project from a program's text, file or folder. Config goes to `Pulumi.<stack>.yaml`."""
        if isinstance(program, Path) and program.is_dir():
            shutil.copytree(program, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        else:
            self.write("__main__.py", program.read_text() if isinstance(program, Path) else program)
        if not (self.folder / "Pulumi.yaml").exists():
            self.write("Pulumi.yaml", f"name: {name}\nruntime: python\n")
        if config is not None:
            self.write(f"Pulumi.{stack}.yaml", yaml.safe_dump({"config": dict(config)}))
        return self.folder

    def shared_case(self, case: str, *, ordered: bool = False) -> Path:
        """Write one of the shared cases as the project, with the stack `dev`. Skips the test if they are absent."""
        if not SHARED_CASES.is_dir():
            pytest.skip("../shared/cases is not there")
        self.write("common.py", (SHARED_CASES / "common.py").read_text())
        return self.project(SHARED_CASES / f"{case}.py", config={"ordered": ordered})

    def write(self, name: str, text: str) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))
        return file

    def shell(self, script: str, **options: Any) -> Run:
        """Run a shell script, which stops at its first failing command. Options are those of `run`."""
        return self.run(["sh", "-ec", textwrap.dedent(script)], **options)

    def python(self, script: str | Path, *arguments: str, **options: Any) -> Run:
        """Run a Python script, given as text or as a file."""
        source = [str(script)] if isinstance(script, Path) else ["-c", textwrap.dedent(script)]
        return self.run(["python", *source, *arguments], **options)

    def call(self, function: Callable[..., object], *arguments: Any, **options: Any) -> Run:
        """Call a module-level function inside, with arguments that JSON can carry. A failed assert gives status 1."""
        script = (
            f"import json, runpy, sys; sys.path.append({str(REPOSITORY)!r})\n"
            f"runpy.run_path({inspect.getfile(inspect.unwrap(function))!r})[{function.__name__!r}](*json.loads(sys.argv[1]))"
        )
        return self.python(script, json.dumps(arguments), **options)

    def run(
        self,
        command: Sequence[str],
        *,
        speed: float = 60,
        seed: int | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Run:
        """`env` is set outside the sandbox, which drops cloud and Pulumi settings: export those in the script."""
        options = [f"--speed={speed}", f"--journal={self._journal}", *([] if seed is None else [f"--seed={seed}"])]
        done = subprocess.run(
            [*SANDBOX_RUN, *options, "--", *command],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_HUNG_AFTER_SECONDS,
        )
        lines = self._journal.read_text().splitlines() if self._journal.exists() else []
        return Run(done.returncode, done.stdout, [json.loads(line) for line in lines])
