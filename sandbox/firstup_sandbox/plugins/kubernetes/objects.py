"""The life cycle of an object of any kind, through server-side apply."""

import base64
import contextlib
from http import HTTPStatus

from firstup_sandbox.kube.client import UNKNOWN_KIND, KubeClient, KubeError, Object
from firstup_sandbox.plugins.kubernetes import field_managers
from firstup_sandbox.plugins.kubernetes.awaits import annotation, default_timeout, has_failed, pending, wait
from firstup_sandbox.plugins.kubernetes.connection import Connection
from firstup_sandbox.plugins.provider import (
    USE_REAL_PLUGIN,
    Call,
    Difference,
    Handler,
    PartlyCreatedError,
    ProviderError,
)
from firstup_sandbox.plugins.values import (
    UNKNOWN,
    Properties,
    changed_keys,
    dig,
    drifted,
    has_unknown,
    merge,
    pick,
    secret,
)

_IMMUTABLE = {
    "ConfigMap": ("data", "binaryData"),
    "Secret": ("type", "data"),
    "Deployment": ("spec.selector",),
    "DaemonSet": ("spec.selector",),
    "StatefulSet": (
        *("spec.selector", "spec.serviceName", "spec.volumeClaimTemplates"),
        *("spec.podManagementPolicy", "spec.revisionHistoryLimit"),
    ),
    "Job": ("spec.selector", "spec.template", "spec.completions", "spec.parallelism"),
    "Pod": ("spec",),
    "Service": ("spec.clusterIP",),
    "PersistentVolumeClaim": ("spec.storageClassName", "spec.accessModes", "spec.selector", "spec.volumeName"),
    "StorageClass": ("provisioner", "parameters"),
    "RoleBinding": ("roleRef",),
    "ClusterRoleBinding": ("roleRef",),
}
_OWNS_PODS = ("Deployment", "DaemonSet", "StatefulSet", "Job")
_RETRY_PAUSES = (1, 2, 4, 8, 16)
_DROPS_UNKNOWN_FIELDS = (
    "The real Kubernetes plugin would drop that field without a word and apply the rest, which this stand-in does "
    f"not imitate. Correct the field. {USE_REAL_PLUGIN}"
)


class Objects(Handler):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._launch = connection.launch

    def check(self, call: Call) -> Properties:
        inputs = _with_encoded_data({**_type_of(call), **call.inputs})
        if inputs.get("metadata") == UNKNOWN:
            return _with_secrets_marked(inputs)
        # An empty mapping would be a field of its own, and conflict with another manager's.
        metadata = {key: value for key, value in call.inputs.get("metadata", {}).items() if value != {}}
        if "name" not in metadata:
            if _is_patch(call):
                raise ProviderError("A patch resource needs metadata.name: the name of the object to patch.")
            name = dig(call.old_inputs, "metadata.name") or call.auto_name(8)
            metadata = merge(metadata, {"name": name, "annotations": {"pulumi.com/autonamed": "true"}})
        if self._connection.namespace:
            metadata.setdefault("namespace", self._connection.namespace)
        return _with_secrets_marked({**inputs, "metadata": metadata})

    def diff(self, call: Call) -> Difference:
        old, new, kind = call.old_inputs, call.inputs, call.inputs["kind"]
        mutable = _is_patch(call) or self._connection.is_on(f"enable{kind}Mutable")
        fixed = ("metadata.name", "metadata.namespace", *(() if mutable else _IMMUTABLE.get(kind, ())))
        if "/" not in call.id:  # Its kind lives in no namespace, so the real plugin compares none.
            old, new = _without_namespace(old), _without_namespace(new)
        paths = [path for path in fixed if (dig(old, path) or "default") != (dig(new, path) or "default")]
        same_name = not {"metadata.name", "metadata.namespace"} & set(paths)
        name_is_fixed = same_name and not annotation(old, "autonamed")
        replaces = sorted({path.partition(".")[0] for path in paths})
        return Difference(changed_keys(old, new), replaces, bool(replaces) and name_is_fixed)

    def preview(self, call: Call) -> Properties:
        """Like the real plugin, it asks the server for a dry run, and so calls the cluster's webhooks."""
        client = self._connection.client
        if client and not has_unknown(call.inputs) and (call.id or not _is_patch(call)):
            try:
                self._apply(client, call, field_managers.manager_of(call), dry_run=True)
            except KubeError as error:
                # Its kind or namespace may come in this same run, and a replacement's old object is still there.
                is_replacement = not call.id and "immutable" in str(error)
                if (
                    error.status not in (UNKNOWN_KIND, HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN)
                    and not is_replacement
                ):
                    raise ProviderError(f"Preview failed: {error}") from error
        return _with_secrets_marked(merge(call.state, call.inputs))

    def create(self, call: Call) -> tuple[str, Properties]:
        client = self._connection.require(call)
        with self._connection.refusals(call):
            for pause in _RETRY_PAUSES:  # Only a missing namespace or kind is retried, and not for long.
                try:
                    return self._create(client, call)
                except KubeError as error:
                    if error.status not in (HTTPStatus.NOT_FOUND, UNKNOWN_KIND):
                        raise
                self._launch.world.clock.sleep(pause)
            return self._create(client, call)

    def read(self, call: Call) -> tuple[Properties, Properties] | None:
        if self._connection.is_abandoned():
            return None
        client = self._connection.require(call)
        with self._connection.refusals(call):
            if (live := client.find(_reference(call))) is None:
                return None
            if not call.inputs:
                return {}, _with_secrets_marked(live)
        manager = field_managers.manager_of(call)
        outputs = _outputs(live, manager)
        # The server knows its own defaults and spellings, so let it say whether an apply would change anything.
        with contextlib.suppress(KubeError):  # A dead webhook stops no real refresh, which only reads.
            if _comparable(client.apply(call.inputs, manager, force=True, dry_run=True)) == _comparable(live):
                return _with_secrets_marked(call.inputs), outputs
        return _with_secrets_marked(drifted(call.inputs, live)), outputs

    def update(self, call: Call) -> Properties:
        client, manager = self._connection.require(call), field_managers.manager_of(call)
        try:
            with self._connection.refusals(call):
                if not _is_patch(call):
                    field_managers.take_over_from_kubectl(client, _reference(call), manager)
                live = self._apply(client, call, manager)
                if (former := call.state.get(field_managers.KEY, manager)) != manager:
                    field_managers.release(client, _reference(call), former)
        except ProviderError as error:  # The real plugin records a refused update as an unfinished one.
            raise PartlyCreatedError(str(error), call.id, _with_secrets_marked(call.state)) from error
        return self._await_ready(client, call, live, manager)

    def delete(self, call: Call) -> None:
        if self._connection.is_abandoned():
            return
        client, reference = self._connection.require(call), _reference(call)
        with self._connection.refusals(call):
            if client.find(reference) is None:
                return
            if _is_patch(call):
                field_managers.release(client, reference, field_managers.manager_of(call))
                return
            policy = "Foreground" if reference["kind"] in _OWNS_PODS else "Background"
            client.delete(client.path_of(reference), propagationPolicy=policy)
            if not wait(
                self._launch, lambda: client.find(reference) is None, call.timeout or default_timeout(call.state)
            ):
                reason = f"timed out waiting for {reference['kind']} {call.id} to be deleted"
                self._connection.note(call, "timed-out", "finalizer-stuck", reason)
                raise ProviderError(reason)

    def _create(self, client: KubeClient, call: Call) -> tuple[str, Properties]:
        exists, name = client.get(client.path_of(call.inputs)) is not None, call.inputs["metadata"]["name"]
        if exists and not (_is_patch(call) or self._connection.is_on("upsertExistingObjects")):
            raise KubeError(HTTPStatus.CONFLICT, f'{call.inputs["kind"]} "{name}" already exists')
        live = self._apply(client, call, manager := field_managers.manager_of(call))
        return _id(live), self._await_ready(client, call, live, manager)

    def _apply(self, client: KubeClient, call: Call, manager: str, *, dry_run: bool = False) -> Object:
        force = annotation(call.inputs, "patchForce") == "true" or self._connection.is_on("enablePatchForce")
        try:
            return client.apply(call.inputs, manager, force=force or (dry_run and not call.id), dry_run=dry_run)
        except KubeError as error:
            if "field not declared in schema" in str(error) and _is_built_in(call.inputs):
                raise KubeError(error.status, f"{error}. {_DROPS_UNKNOWN_FIELDS}") from error
            raise

    def _await_ready(self, client: KubeClient, call: Call, live: Object, manager: str) -> Properties:
        def ready() -> bool:
            nonlocal live
            live = client.request("GET", client.path_of(live))
            if (gap := pending(client, live)) and live["kind"] == "Job" and has_failed(live):
                raise ProviderError("the Job has failed")
            return gap is None

        try:
            if not wait(self._launch, ready, call.timeout or default_timeout(live)):
                reason = f"timed out waiting to be Ready: {pending(client, live)}"
                self._connection.note(call, "timed-out", "object-not-ready", reason)
                raise ProviderError(reason)
        except (ProviderError, KubeError) as error:
            raise PartlyCreatedError(
                f"{live['kind']} {_id(live)}: {error}", _id(live), _outputs(live, manager)
            ) from error
        return _outputs(live, manager)


def _is_patch(call: Call) -> bool:
    return call.type.endswith("Patch")


def _without_namespace(manifest: Object) -> Object:
    metadata = manifest.get("metadata")
    if not isinstance(metadata, dict):
        return manifest
    return {**manifest, "metadata": {key: value for key, value in metadata.items() if key != "namespace"}}


def _is_built_in(manifest: Object) -> bool:
    group = str(manifest["apiVersion"]).rpartition("/")[0]
    return "." not in group or group.endswith(".k8s.io")


def _with_encoded_data(manifest: Object) -> Object:
    """A Secret's `stringData` becomes `data`, whose keys a field manager owns and so can remove."""
    plain, data = manifest.get("stringData"), manifest.get("data", {})
    if manifest["kind"] != "Secret" or not isinstance(plain, dict) or has_unknown([plain, data]):
        return manifest
    if not all(isinstance(value, str) for value in plain.values()):
        return manifest  # The server refuses it.
    encoded = {key: base64.b64encode(value.encode()).decode() for key, value in plain.items()}
    return {**{key: value for key, value in manifest.items() if key != "stringData"}, "data": data | encoded}


def _with_secrets_marked(manifest: Object) -> Properties:
    hidden = pick(manifest, "data", "stringData") if manifest.get("kind") == "Secret" else {}
    return manifest | {key: secret(value) for key, value in hidden.items()}


def _outputs(live: Object, manager: str) -> Properties:
    return {**_with_secrets_marked(live), field_managers.KEY: manager}


def _id(live: Object) -> str:
    return "/".join(pick(live["metadata"], "namespace", "name").values())


def _type_of(call: Call) -> Object:
    _, version, kind = call.type.split(":")
    return {"apiVersion": version.removeprefix("core/"), "kind": kind.removesuffix("Patch")}


def _reference(call: Call) -> Object:
    namespace, _, name = call.id.rpartition("/")
    return {**_type_of(call), "metadata": {"name": name, **({"namespace": namespace} if namespace else {})}}


def _comparable(live: Object) -> Object:
    return {**live, "status": None, "metadata": pick(live["metadata"], "labels", "annotations")}
