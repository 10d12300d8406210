"""Runs Helm as the provider's user. Helm's own work takes no cloud time, and its waits do."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

from firstup_sandbox.kube import restarts
from firstup_sandbox.kube.client import KubeClient
from firstup_sandbox.plugins.helm.charts import helm_error
from firstup_sandbox.plugins.kubernetes import awaits
from firstup_sandbox.plugins.kubernetes.kubeconfig import UserClient
from firstup_sandbox.plugins.provider import Launch, ProviderError

_CHECK_REAL_SECONDS = 1


class HelmTimeoutError(ProviderError):
    pass


@restarts.no_restart()
def run_helm(
    launch: Launch,
    client: UserClient,
    scratch: Path,
    namespace: str,
    arguments: list[str],
    timeout: float,
    unready: Callable[[], str | None],
) -> None:
    """`unready` names an object that Helm is waiting for. `scratch` is private, and alone holds the token."""
    kubeconfig, errors = scratch / "kubeconfig", scratch / "errors"
    kubeconfig.write_text(json.dumps(client.kubeconfig()))
    verb, *rest = arguments
    command = [str(launch.world.settings.program("helm")), verb, f"--namespace={namespace}", f"--timeout={timeout}s"]
    environment = launch.charts.environment | {"KUBECONFIG": str(kubeconfig)}
    with errors.open("w") as file:
        helm = subprocess.Popen(command + rest, env=environment, cwd=launch.cwd, stdout=subprocess.DEVNULL, stderr=file)

    def waits_for() -> str | None:
        return None if helm.poll() is not None else _running_hook(client, namespace) or unready()

    try:
        while not _ends_soon(helm):
            if not awaits.wait(launch, lambda: not waits_for(), timeout):
                raise HelmTimeoutError(f"context deadline exceeded: {waits_for()}")
    finally:
        helm.terminate()  # It records the release as failed.
        helm.wait()
    if helm.returncode:
        raise ProviderError(helm_error(errors.read_text()))


def _running_hook(client: KubeClient, namespace: str) -> str | None:
    for path in (f"/apis/batch/v1/namespaces/{namespace}/jobs", f"/api/v1/namespaces/{namespace}/pods"):
        for item in client.request("GET", path)["items"]:
            status, metadata = item["status"], item["metadata"]
            has_ended = status.get("phase") in ("Succeeded", "Failed") or status.get("succeeded")
            if "helm.sh/hook" in metadata.get("annotations", {}) and not (has_ended or awaits.has_failed(item)):
                return f"a hook failed: timed out waiting for {metadata['name']}"
    return None


def _ends_soon(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(_CHECK_REAL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True
