"""A run touches nothing of the user's, and leaves nothing behind."""

import contextlib
import os
import select
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from firstup_sandbox.install.programs import cache_folder, ensure_programs
from tests.support.sandbox import REPOSITORY, SANDBOX_RUN
from tests.support.tools import TOOLS

pytestmark = pytest.mark.engine

SOURCE_ROOTS = ("components", "policies", "sandbox")


def files_under(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def test_the_users_files_backend_and_credentials_stay_untouched_and_unused(sandbox):
    home = sandbox.write("home/.aws/config", "[default]\naws_access_key_id = AKIAREAL\n").parents[1]
    project = f"name: mine\nruntime: {{name: python, options: {{virtualenv: venv}}}}\nbackend: {{url: 'file://{home}'}}"
    sandbox.write("sub/Pulumi.yaml", project)
    sandbox.write(
        "sub/Pulumi.prod.yaml",
        """
        secretsprovider: awskms://alias/real
        encryptionsalt: v1:cmVhbA==:v1:cmVhbA==:cmVhbA==
        config:
          mine:version: "1.30"
          mine:password: {secure: "v1:cmVhbA==:cmVhbA=="}
        """,
    )
    sandbox.write("sub/helper.py", "")
    sandbox.write(
        "sub/__main__.py",
        """
        import helper, pulumi
        config = pulumi.Config()
        print("seen:", config.require("version"), config.require("added"))
        pulumi.export("password", config.require_secret("password"))
        """,
    )
    before = files_under(sandbox.folder)
    outside = {
        "HOME": str(home),
        "FIRSTUP_CACHE_DIR": str(cache_folder()),
        "PULUMI_BACKEND_URL": f"file://{home}",
        "PULUMI_ACCESS_TOKEN": "real-token",
        "AWS_ACCESS_KEY_ID": "AKIAREAL",
        "AWS_SECRET_ACCESS_KEY": "real-secret",
        "AWS_PROFILE": "real",
        "http_proxy": "http://127.0.0.1:9",
        "HTTPS_PROXY": "http://127.0.0.1:9",
    }
    run = sandbox.shell(
        """
        pulumi -C sub stack init prod
        cd sub
        pulumi config set added later
        pulumi up --yes --skip-preview
        pulumi stack output password --show-secrets
        aws sts get-caller-identity
        env | grep -e real- -e AKIAREAL || echo nothing leaked
        """,
        env=outside,
    )

    assert run.status == 0, run.output
    for expected in ("seen: 1.30 later", "sandbox-placeholder", "assumed-role/deployer", "nothing leaked"):
        assert expected in run.output
    assert files_under(sandbox.folder) == before


def test_the_exit_status_is_the_commands_and_the_only_network_is_loopback(sandbox):
    run = sandbox.python(
        "import socket; print(socket.if_nameindex()[0], open('/proc/net/route').readlines()[1:]); exit(7)"
    )

    programs, *output = run.output.splitlines()
    assert (run.status, output) == (7, ["(1, 'lo') []"])
    assert programs.startswith("sandbox: running ")
    assert sandbox.run(["no-such-program"]).status == 127


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [(os.kill, signal.SIGKILL, -9), (os.kill, signal.SIGINT, 130), (os.killpg, signal.SIGINT, 130)],
    ids=["killed", "interrupted", "ctrl-c"],
)
def test_no_process_outlives_a_run(send, number, status):
    script = "setsid sleep 600 & echo started; exec sleep 600"
    # A shell's background job ignores Ctrl-C, and so would whatever it starts.
    command = ["env", "--default-signal=INT", *SANDBOX_RUN, "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, process_group=0) as outer:
        assert outer.stdout.readline() == b"started\n"
        handles = [os.pidfd_open(process) for process in descendants(outer.pid)]
        send(outer.pid, number)

        assert outer.wait(120) == status
    assert len(handles) >= 6
    for handle in handles:
        assert select.select([handle], [], [], 120)[0]
        os.close(handle)


def descendants(parent):
    parents = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parents[int(file.parent.name)] = int(file.read_text().rpartition(")")[2].split()[1])
    found = [parent]
    for process in found:
        found += [child for child, its_parent in parents.items() if its_parent == process]
    return found[1:]


def test_refused_namespaces_are_explained_with_the_cure(sandbox):
    # The limit belongs to the outer sandbox's own user namespace, so the machine is not changed.
    run = sandbox.shell("echo 0 > /proc/sys/user/max_user_namespaces; firstup sandbox run -- true")

    assert run.status == 125
    assert "Could not make private namespaces" in run.output
    assert "sysctl" in run.output
    assert "Traceback" not in run.output


def is_closed(folder):
    return not folder.stat().st_mode & stat.S_IXOTH


def test_a_user_who_is_not_root_can_run_it():
    """Root lends the user its Python and its programs through a bind mount, in a mount namespace of its own."""
    if os.geteuid() != 0:
        pytest.skip("the other tests already run without root")
    prefix = ensure_programs()
    needed = [prefix, Path(sys.base_prefix), Path(sys.prefix), *(REPOSITORY / name for name in SOURCE_ROOTS)]
    if any(map(is_closed, needed)):
        pytest.skip("the umask keeps other users out of this checkout")
    hidden = {next(filter(is_closed, reversed(folder.parents)), None) for folder in needed} - {None}
    # A closed folder is covered with an open one that holds what is needed of it. Nothing on disk changes.
    script = """
        mount -t tmpfs -o mode=1777 none /dev/shm; cd /dev/shm
        mkdir tools; [ $TOOLS = none ] || cp -L "$TOOLS"/pulumi* tools
        for closed in "$@"; do
            spare=$(mktemp -d /dev/shm/XXXXXX)
            mount --rbind "$closed" "$spare"; mount -t tmpfs -o mode=755 none "$closed"
            for needed in $NEEDED; do case $needed in "$closed"/*)
                mkdir -p "$needed"; mount --bind "$spare${needed#"$closed"}" "$needed";;
            esac; done
        done
        mkdir -m 777 mine; cd mine
        echo '{name: mine, runtime: python}' > Pulumi.yaml
        echo 'import pulumi_aws as aws; aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16")' > __main__.py
        HOME=$PWD TMPDIR=$PWD setpriv --reuid=65534 --regid=65534 --clear-groups $RUN -- \\
            sh -ec 'cat /proc/self/uid_map; pulumi stack init dev; pulumi up --yes --skip-preview'
    """
    variables = {
        "NEEDED": " ".join(map(str, needed)),
        "TOOLS": TOOLS,
        "RUN": " ".join(SANDBOX_RUN),
        "FIRSTUP_CACHE_DIR": str(prefix.parent),
        "FIRSTUP_TOOLS": "/dev/shm/tools",
    }
    command = ["unshare", "--mount", "sh", "-ec", script, "sh", *map(str, hidden)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[:3] == ["0", "65534", "1"]
    assert "2 created" in done.stdout
