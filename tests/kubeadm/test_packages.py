"""The scripts that install packages and look after containerd, run with real apt and dpkg on a sandbox host."""

import contextlib
import fcntl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from firstup.gates.base import GateRun
from firstup.kubeadm import containerd
from firstup.kubeadm.steps import runtime
from firstup.kubeadm.steps.remote import Host, StepError
from firstup.kubeadm.steps.upgrade import install
from firstup.kubeadm.user_data import PACKAGES
from firstup_sandbox.core.machine_images import EARLIER_IMAGE
from tests.kubeadm.apt_repository import DOCKERS_CONFIG, AptRepository, install_gpg
from tests.kubeadm.lab import Rack, needs_hosts
from tests.support.processes import eventually

ADDRESS = "10.7.0.11"
CONFIG = "/etc/containerd/config.toml"


def gate(version, stated=None, **own):
    settings = {"version": version, "preinstalled": False, "patches": {}, **containerd.as_settings(stated), **own}
    return GateRun({"settings": settings}, {})


def installed(host):
    return dict(line.split() for line in host.run("dpkg-query", "--show").splitlines())


def a_life_of_packages():
    rack, repository = Rack(), AptRepository()
    repository.serve_to(rack, rack.add(ADDRESS, EARLIER_IMAGE))
    with rack.connect(ADDRESS) as shell:
        host = Host(shell, {"name": "a", "address": ADDRESS})
        dockers_containerd_gets_cri(host)
        host.run("rm", "/usr/bin/containerd", CONFIG)
        a_forged_index_installs_nothing(host, repository)
        an_install_waits_for_each_lock(host, rack.disk(ADDRESS))
        an_upgrade_brings_our_containerd_along(host)


def dockers_containerd_gets_cri(host):
    def restart_with(config):
        host.write(CONFIG, config)
        host.run("systemctl", "restart", "containerd")

    edited = f"{DOCKERS_CONFIG}oom_score = 0\n"
    for config, own in ((edited, {}), (DOCKERS_CONFIG, {"preinstalled": True})):
        restart_with(config)
        with pytest.raises(StepError, match="containerd on a does not serve CRI"):
            list(runtime.prepare(gate("1.33.4", **own), host, "init"))
        assert host.run("cat", CONFIG) == config
    assert len(list(runtime.prepare(gate("1.33.4"), host, "init"))) == 1
    assert "SystemdCgroup = true" in host.run("containerd", "config", "dump")
    assert host.run("cat", f"{CONFIG}.before-firstup") == DOCKERS_CONFIG
    assert list(runtime.keep_current(gate("1.34.3"), host, is_edited=False)) == [], "firstup did not install it"


def a_forged_index_installs_nothing(host, repository):
    index = repository.kubernetes("1.33") / "InRelease"
    signed = index.read_text()
    index.write_text(signed.replace("Date:", "Label: forged\nDate:"))
    with pytest.raises(StepError) as raised:
        list(install(gate("1.33.4"), host, *PACKAGES))
    assert "is not signed" in raised.value.status.cause
    assert installed(host) == {}
    index.write_text(signed)


def an_install_waits_for_each_lock(host, disk):
    def is_waiting():
        with contextlib.suppress(OSError):
            return any(file.read_bytes() == b"sleep\x002\x00" for file in Path("/proc").glob("[0-9]*/cmdline"))

    paths = "var/lib/apt/lists/lock", "var/lib/dpkg/lock-frontend", "var/cache/apt/archives/lock"
    with ThreadPoolExecutor(1) as thread, contextlib.ExitStack() as files:
        locks = [files.enter_context((disk / path).open("w")) for path in paths]
        for lock in locks:
            fcntl.lockf(lock, fcntl.LOCK_EX)
        done = thread.submit(list, install(gate("1.33.4", "1.7.28"), host, *PACKAGES))
        for lock in locks:
            eventually(lambda: is_waiting() or done.done(), "apt meeting a lock")
            assert not done.done(), done.exception()
            lock.close()
            eventually(lambda: not is_waiting(), "the next try")
        done.result()
    others = {"containerd.io": "1.7.28-1~ubuntu.24.04~noble", "cri-tools": "1.33.0-1.1"}
    assert installed(host) == dict.fromkeys(PACKAGES, "1.33.4-1.1") | others
    assert set(host.run("apt-mark", "showhold").split()) == {*PACKAGES, "containerd.io"}
    assert "SystemdCgroup = true" in host.run("cat", CONFIG)


def an_upgrade_brings_our_containerd_along(host):
    def after_the_drain(*stated):
        list(runtime.keep_current(gate("1.34.3", *stated), host, is_edited=False))
        return installed(host)["containerd.io"].partition("-")[0]

    list(install(gate("1.34.3"), host, "kubeadm"))
    assert [installed(host)[name][:6] for name in ("kubeadm", "kubelet", "containerd.io")] == [
        "1.34.3",
        "1.33.4",
        "1.7.28",
    ]
    assert after_the_drain("1.7.28") == "1.7.28"
    ours = host.run("cat", CONFIG)
    host.write(CONFIG, f"{ours}# A mirror.\n")
    assert after_the_drain() == "1.7.28", "its owner's settings may not suit a new major version"
    host.write(CONFIG, ours)
    assert after_the_drain() == containerd.DEFAULT_VERSION
    assert host.run("cat", CONFIG) == ours
    assert "containerd.io" in host.run("apt-mark", "showhold")


@pytest.mark.engine
@needs_hosts
def test_packages_are_verified_pinned_held_and_upgraded(sandbox):
    install_gpg()
    run = sandbox.call(a_life_of_packages)
    assert run.status == 0, run.output
