"""What `aws eks get-token` is inside a run: the real command, with an expiry that holds on the faster clock."""

import datetime
import os
import re
import subprocess
import sys

from firstup_sandbox import token_life
from firstup_sandbox.layout import SETTINGS_VARIABLE, Settings

_TIMESTAMP = "%Y-%m-%dT%H:%M:%SZ"


def main() -> None:
    settings = Settings.loads(os.environ[SETTINGS_VARIABLE])
    done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
    output = done.stdout
    if "KUBERNETES_EXEC_INFO" in os.environ:
        for token in re.findall(r"k8s-aws-v1\.[\w-]+", output):
            token_life.mark_renewable(settings, token)
    else:
        sooner = datetime.timedelta(seconds=token_life.STATED_SECONDS - token_life.stated_real_seconds(settings))
        output = re.sub(
            r"\d{4}-\d\d-\d\dT[\d:]{8}Z",
            lambda stated: (datetime.datetime.strptime(stated[0], _TIMESTAMP) - sooner).strftime(_TIMESTAMP),
            output,
        )
    print(output, end="")
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
