"""Fetches the administrator's kubeconfig from a controller."""

from firstup._support.status import Ready, Status
from firstup.gates.base import Step
from firstup.kubeadm.steps.remote import ADMIN_CONFIG, Hosts, OverSsh, Steps


class LoginStep(OverSsh, Step):
    once = True
    does = "fetches the kubeconfig from a controller"

    def run(self) -> Status:
        return self.run_steps(_fetch)


def _fetch(hosts: Hosts) -> Steps:
    yield Ready("fetched the kubeconfig", {"kubeconfig": hosts.controller().run("cat", ADMIN_CONFIG)})
