"""What `pulumi` is inside a run: the real engine, shown a private copy of the project's settings."""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from firstup_sandbox.accounts import Keyring
from firstup_sandbox.launch import namespaces, plugin_stubs
from firstup_sandbox.launch.project_copy import ProjectCopy
from firstup_sandbox.layout import SETTINGS_VARIABLE, Settings


def find_project(arguments: Sequence[str]) -> Path | None:
    start = Path(_option(arguments, "--cwd", "-C") or ".").resolve()
    candidates = (folder / name for folder in (start, *start.parents) for name in ("Pulumi.yaml", "Pulumi.yml"))
    return next((file for file in candidates if file.is_file()), None)


def _option(arguments: Sequence[str], *names: str) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], None], strict=False):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None


def main() -> None:
    settings = Settings.loads(os.environ[SETTINGS_VARIABLE])
    arguments = sys.argv[1:]
    if project := find_project(arguments):
        copy = ProjectCopy(settings, project)
        mounts = copy.refresh()
        if chosen := _option(arguments, "--config-file"):
            original = Path(_option(arguments, "--cwd", "-C") or ".", chosen).resolve()
            if original.is_file():
                mounts[original] = copy.import_stack(original)
        for profile in copy.aws_profiles():
            Keyring(settings).add_profile(profile)
        plugin_stubs.install(settings, plugin_stubs.sdks_in(project.parent.glob("*/lib/python*/site-packages")))
        namespaces.fork_mounts()
        for target, source in mounts.items():
            namespaces.bind(source, target)
        if copy.runtime() != "python" and copy.is_first_use():
            with contextlib.chdir(project.parent):
                plugin_stubs.install_for_other_language(settings)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(engine := str(settings.program("pulumi")), [engine, *arguments])


if __name__ == "__main__":
    main()
