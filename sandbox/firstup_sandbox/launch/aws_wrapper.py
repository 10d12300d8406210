"""What `aws eks get-token` is inside a run: the real command, with an expiry that holds on the faster clock."""

import datetime
import hashlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from firstup_sandbox import token_lifetime
from firstup_sandbox.layout import SETTINGS_VARIABLE, Settings

_TIMESTAMP = "%Y-%m-%dT%H:%M:%SZ"
_REUSED_FOR_REAL_SECONDS = 120


def for_a_program(settings: Settings, command: Sequence[str]) -> str:
    sooner = datetime.timedelta(seconds=token_lifetime.STATED_SECONDS - token_lifetime.stated_real_seconds(settings))
    return re.sub(
        r"\d{4}-\d\d-\d\dT[\d:]{8}Z",
        lambda stated: (datetime.datetime.strptime(stated[0], _TIMESTAMP) - sooner).strftime(_TIMESTAMP),
        _run(command),
    )


def for_a_kubeconfig(settings: Settings, command: Sequence[str]) -> str:
    """Each start of the real plugin asks several times, at a second of CPU each, so one caller's answer is reused."""
    variables = sorted(item for item in os.environ.items() if item[0].startswith(("AWS_", "KUBERNETES_EXEC_INFO")))
    files = [Path(value).read_bytes() for name, value in variables if name.endswith("_FILE") and Path(value).is_file()]
    answer = settings.folder("logins") / hashlib.sha256(repr([command, variables, files]).encode()).hexdigest()
    if answer.exists() and time.time() - answer.stat().st_mtime < _REUSED_FOR_REAL_SECONDS:
        return answer.read_text()
    output = _run(command)
    for token in re.findall(r"k8s-aws-v1\.[\w-]+", output):
        token_lifetime.mark_renewable(settings, token)
    (draft := answer.with_suffix(f".{os.getpid()}")).write_text(output)
    draft.replace(answer)
    return output


def _run(command: Sequence[str]) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def main() -> None:
    get_token = for_a_kubeconfig if "KUBERNETES_EXEC_INFO" in os.environ else for_a_program
    print(get_token(Settings.loads(os.environ[SETTINGS_VARIABLE]), sys.argv[1:]), end="")


if __name__ == "__main__":
    main()
