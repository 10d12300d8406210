"""The life cycle of a release. Helm does the work, and its deadlines are kept here, in cloud time."""

import contextlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import yaml

from firstup_sandbox.kube.client import KubeError, Object
from firstup_sandbox.plugins.helm.charts import chart_flags, chart_version
from firstup_sandbox.plugins.helm.command import HelmTimeoutError, run_helm
from firstup_sandbox.plugins.helm.records import Revision
from firstup_sandbox.plugins.kubernetes import awaits, hazards
from firstup_sandbox.plugins.kubernetes.connection import Connection
from firstup_sandbox.plugins.provider import Call, Difference, Handler, PartlyCreatedError, ProviderError
from firstup_sandbox.plugins.values import UNKNOWN, Properties, changed_keys, drifted, has_unknown, merge, pick

RELEASE = "kubernetes:helm.sh/v3:Release"
_DEFAULT_TIMEOUT = 300
_SWITCHES = {
    "createNamespace": "--create-namespace",
    "disableWebhooks": "--no-hooks",
    "skipCrds": "--skip-crds",
    "waitForJobs": "--wait-for-jobs",
    "takeOwnership": "--take-ownership",
    "disableOpenapiValidation": "--disable-openapi-validation",
}
_UPGRADE_SWITCHES = {
    "cleanupOnFail": "--cleanup-on-fail",
    "forceUpdate": "--force-replace",
    "resetValues": "--reset-values",
    "reuseValues": "--reuse-values",
}


class Releases(Handler):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._launch = connection.launch

    def check(self, call: Call) -> Properties:
        inputs = {
            "name": call.old_inputs.get("name") or call.auto_name(8),
            "namespace": self._connection.namespace or "default",
            **call.inputs,
        }
        return inputs if has_unknown(inputs) else inputs | {"version": chart_version(self._launch, inputs)}

    def diff(self, call: Call) -> Difference:
        """What someone else changed counts too, once a refresh has seen it. What they added does not."""
        changed = sorted({*changed_keys(call.old_inputs, call.inputs), *_drift(call)})
        return Difference(changed, [key for key in changed if key in ("name", "namespace")])

    def preview(self, call: Call) -> Properties:
        return {"status": UNKNOWN, "resourceNames": UNKNOWN, "version": UNKNOWN, **call.inputs}

    def create(self, call: Call) -> tuple[str, Properties]:
        return _id(call.inputs), self._deploy(call, "install")

    def read(self, call: Call) -> tuple[Properties, Properties] | None:
        if self._connection.is_abandoned():
            return None
        with self._connection.refusals(call):
            if (revision := self._newest(call)) is None:
                return None
        values = merge(call.state.get("values", {}), revision.release.get("config", {}))
        live = _outputs({**call.inputs, "values": values}, revision)
        return call.inputs or live, live

    def update(self, call: Call) -> Properties:
        return self._deploy(call, "upgrade")

    def delete(self, call: Call) -> None:
        if self._connection.is_abandoned():
            return
        client = self._connection.require(call)
        with self._connection.refusals(call), self._scratch() as scratch:
            if (revision := self._newest(call)) is None:
                return
            self._helm(call, scratch, "uninstall")
            leaving = [item for item in revision.objects if not _is_kept(item)]

            def left() -> str | None:
                return next((_title(item) for item in leaving if client.find(item)), None)

            if not call.inputs.get("skipAwait") and not awaits.wait(self._launch, lambda: not left(), _timeout(call)):
                reason = f"uninstallation timed out: {left()} is still there"
                self._connection.note(call, "timed-out", "finalizer-stuck", reason)
                raise ProviderError(reason)

    def _deploy(self, call: Call, verb: str) -> Properties:
        inputs = call.inputs
        switches = _SWITCHES | (_UPGRADE_SWITCHES if verb == "upgrade" else {})
        with self._connection.refusals(call), self._scratch() as scratch:
            before = self._newest(call)
            (scratch / "values.json").write_text(json.dumps(self._values(inputs)))
            arguments = [
                f"--values={scratch / 'values.json'}",
                "--server-side=false",  # The real provider embeds Helm 3.
                f"--description={inputs.get('description') or ''}",
                *(flag for key, flag in switches.items() if inputs.get(key)),
                *(["--wait=legacy"] if _waits(call) else []),
            ]
            try:
                self._helm(call, scratch, verb, [*arguments, *chart_flags(inputs)], inputs["chart"])
            except ProviderError as error:
                revision = self._newest(call)
                if revision is None or (before and revision.path == before.path):
                    raise
                if inputs.get("atomic"):
                    self._helm(call, scratch, "rollback" if before else "uninstall")
                    raise
                message = f"Helm release {_id(inputs)} was created, but failed to initialize completely: {error}"
                raise PartlyCreatedError(message, _id(inputs), _outputs(inputs, revision)) from error
            return _outputs(inputs, self._require_newest(call))

    def _helm(self, call: Call, scratch: Path, verb: str, flags: Sequence[str] = (), *chart: str) -> None:
        namespace, name = _place(call)
        client, arguments = self._connection.require(call), [verb, *flags, "--", name, *chart]
        try:
            run_helm(self._launch, client, scratch, namespace, arguments, _timeout(call), partial(self._unready, call))
        except HelmTimeoutError as error:
            self._connection.note(call, "timed-out", "object-not-ready", str(error))
            raise
        except ProviderError as error:
            hazards.note_refusal(self._launch.world, call, str(error), f"helm {verb} failed")
            raise

    def _unready(self, call: Call) -> str | None:
        revision = self._newest(call) if _waits(call) else None
        if revision is None or revision.release["info"]["status"] not in ("pending-install", "pending-upgrade"):
            return None
        for item in revision.objects:
            is_awaited = item["kind"] != "Job" or call.inputs.get("waitForJobs")
            if is_awaited and (lack := awaits.pending_for_helm(self._connection.require(call), item)):
                return f"{_title(item)}: {lack}"
        return None

    def _newest(self, call: Call) -> Revision | None:
        return Revision.newest(self._connection.require(call), *_place(call))

    def _require_newest(self, call: Call) -> Revision:
        if (revision := self._newest(call)) is None:
            raise KubeError(404, "release: not found")
        return revision

    def _values(self, inputs: Properties) -> Properties:
        values: Properties = {}
        for asset in inputs.get("valueYamlFiles", []):
            try:
                text = (self._launch.cwd / asset["path"]).read_text() if asset.get("path") else asset["text"]
                values = merge(values, yaml.safe_load(text) or {})
            except (OSError, KeyError, yaml.YAMLError):  # The parser's own message would quote the file.
                raise ProviderError("valueYamlFiles: each must be a local file or text, in valid YAML") from None
        return merge(values, inputs.get("values", {}))

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._launch.world.settings.folder("helm")) as folder:
            yield Path(folder)


def _id(inputs: Properties) -> str:
    return f"{inputs['namespace']}/{inputs['name']}"


def _place(call: Call) -> tuple[str, str]:
    namespace, _, name = (call.id or _id(call.inputs)).rpartition("/")
    return namespace or "default", name


def _drift(call: Call) -> list[str]:
    wanted = pick(call.inputs, "version", "values")
    return changed_keys(wanted, drifted(wanted, call.state))


def _waits(call: Call) -> bool:
    return bool(call.inputs.get("atomic") or not call.inputs.get("skipAwait"))


def _timeout(call: Call) -> float:
    return float(call.inputs.get("timeout") or _DEFAULT_TIMEOUT)


def _title(item: Object) -> str:
    return f"{item['kind']} {item['metadata']['name']}"


def _is_kept(item: Object) -> bool:
    return bool(item["metadata"]["annotations"].get("helm.sh/resource-policy") == "keep")


def _outputs(inputs: Properties, revision: Revision) -> Properties:
    release, chart = revision.release, revision.release["chart"]["metadata"]
    names = defaultdict(list)
    for item in revision.objects:
        names[f"{item['kind']}/{item['apiVersion']}"].append(item["metadata"]["name"])
    identity = {"name": release["name"], "namespace": release["namespace"], "chart": chart["name"]}
    status = {"revision": release["version"], "status": release["info"]["status"], "version": chart["version"]}
    return {
        **identity,
        **inputs,
        "version": chart["version"],
        "resourceNames": dict(names),
        "status": {**identity, **status, "appVersion": chart.get("appVersion", "")},
    }
