"""`make tools`: builds the current Pulumi engine and the real Kubernetes plugin, and links them in .tools/."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from firstup_sandbox import SandboxError
from firstup_sandbox.install.programs import cache_folder, ensure_packages

LINKS = Path(__file__).resolve().parents[1] / ".tools"
OLDEST_GO = (1, 26, 6)


@dataclass(frozen=True)
class Program:
    name: str
    module: str
    revision: str
    """The module's version. Its requirements pin every other module, and Go checks them all against their sums."""
    version: str
    """What the program says that it is."""
    version_variable: str
    own_main: str | None = None
    """A file beside this one, for a program whose own main package cannot be built from its module."""

    @property
    def file(self) -> Path:
        source = Path(__file__).with_name(self.own_main).read_text() if self.own_main else ""
        digest = hashlib.sha256(f"{self}{source}".encode()).hexdigest()[:8]
        return cache_folder() / "tools" / f"{self.name}-{self.version}-{digest}" / self.name


PROGRAMS = (
    Program(
        "pulumi",
        "github.com/pulumi/pulumi/pkg/v3",
        revision="v3.277.0",
        version="v3.277.0",
        version_variable="github.com/pulumi/pulumi/sdk/v3/go/common/version.Version",
    ),
    Program(
        "pulumi-resource-kubernetes",
        "github.com/pulumi/pulumi-kubernetes/provider/v4",
        revision="v4.0.0-20260115033456-f47bc2d6f199",
        version="v4.25.0-dev",
        version_variable="github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version",
        own_main="kubernetes_plugin.go",
    ),
)


@dataclass(frozen=True)
class Go:
    program: str
    toolchain: str

    def run(self, folder: Path, *words: str) -> str:
        environment = os.environ | {"CGO_ENABLED": "0", "GOTOOLCHAIN": self.toolchain, "GOWORK": "off"}
        for name in ("GOOS", "GOARCH", "GOROOT"):
            environment.pop(name, None)
        done = subprocess.run([self.program, *words], cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            last_lines = "\n".join((done.stderr or done.stdout).splitlines()[-15:])
            raise SandboxError(
                f"`go {words[0]}` failed:\n{last_lines}\n"
                "The build needs the Go module proxy and 8 GB of disk. Fix that and run `make tools` again; "
                "it keeps what it has compiled."
            )
        return done.stdout


def find_go() -> Go:
    if found := shutil.which("go"):
        go = Go(found, "local")
        if tuple(map(int, re.findall(r"\d+", go.run(Path("/"), "env", "GOVERSION"))[:3])) >= OLDEST_GO:
            return go
    # conda-forge may be a patch release behind, which Go then fetches as a module.
    return Go(str(ensure_packages(("go-nocgo 1.26.*",), "Go") / "bin" / "go"), "auto")


def build(go: Go, program: Program) -> None:
    program.file.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=program.file.parent) as scratch:
        folder, package = Path(scratch), f"{program.module}/cmd/{program.name}"
        # A module of our own, since theirs replace dependencies with folders of their repositories.
        go.run(folder, "mod", "init", "tools")
        go.run(folder, "mod", "edit", f"-go={'.'.join(map(str, OLDEST_GO))}")
        go.run(folder, "mod", "edit", f"-require={program.module}@{program.revision}")
        if program.own_main:
            source = json.loads(go.run(folder, "mod", "download", "-json", program.module))["Dir"]
            for data in Path(source, "cmd", program.name).glob("*.json"):
                shutil.copyfile(data, folder / data.name)
            shutil.copyfile(Path(__file__).with_name(program.own_main), folder / "main.go")
            package = "."
        flags = ["-mod=mod", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false"]
        linker = f"-ldflags=-s -w -X {program.version_variable}={program.version}"
        go.run(folder, "build", *flags, linker, "-o", "built", package)
        (folder / "built").replace(program.file)


def build_missing() -> None:
    (folder := cache_folder() / "tools").mkdir(parents=True, exist_ok=True)
    with (folder / "build.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if missing := [program for program in PROGRAMS if not program.file.exists()]:
            print(f"Building in {folder}. With nothing cached, that takes about 15 minutes on two cores.", flush=True)
            go = find_go()
            for program in missing:
                print(f"Building {program.name} {program.version} with {go.program}.", flush=True)
                build(go, program)


def link(program: Program) -> None:
    if (place := LINKS / program.name).resolve() != program.file:
        LINKS.mkdir(exist_ok=True)
        place.unlink(missing_ok=True)
        place.symlink_to(program.file)


def main() -> None:
    try:
        build_missing()
        for program in PROGRAMS:
            link(program)
    except (SandboxError, OSError) as error:
        sys.exit(f"make tools: {error}")
    print(f"{LINKS.name}/ has {' and '.join(f'{program.name} {program.version}' for program in PROGRAMS)}.")


if __name__ == "__main__":
    main()
