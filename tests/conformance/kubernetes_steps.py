"""The steps that run on both the Kubernetes stand-in and the real plugin. Each case has a namespace and a stack."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.support.charts import job, package_chart, write_chart

SECRET = "open-sesame"
CHARTS = "../charts"
"""The folder that the sandbox serves, from a case's own."""


@dataclass(frozen=True)
class Step:
    title: str
    resources: dict | None = None
    """The whole program, by resource name. None keeps the last one."""
    verb: str = "up"
    before: str | Callable[[], object] = ""
    """A shell command or a function to run first."""
    fails: bool = False
    """On the real plugin."""
    differs: str = ""
    """Why the stand-in leaves something else."""


def kind(api_version, name, own_name, annotations=None, labels=None, **fields):
    metadata = {"name": own_name, "annotations": annotations or {}, "labels": labels or {}}
    return {"apiVersion": api_version, "kind": name, "metadata": metadata, **fields}


def settings(data, **more):
    return kind("v1", "ConfigMap", "settings", data=data, **more)


def web(image="web:1", app="web", annotations=None, **pod):
    template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "web", "image": image}], **pod}}
    spec = {"selector": {"matchLabels": {"app": app}}, "template": template}
    return kind("apps/v1", "Deployment", "web", annotations, spec=spec)


def release(**inputs):
    return {"app": {"release": {"name": "app", "chart": "./app", **inputs}}}


def retained(manifest):
    return {**manifest, "options": {"retain_on_delete": True}}


def storage(policy):
    return kind("storage.k8s.io/v1", "StorageClass", "disks", provisioner="example.com/disk", reclaimPolicy=policy)


NOWHERE = {"nodeSelector": {"no": "such"}}
BRIEFLY = {"pulumi.com/timeoutSeconds": "3"}
ONE_MANAGER = {"pulumi.com/patchFieldManager": "shop"}
MUTABLE = {"provider": {"enableConfigMapMutable": True, "enableSecretMutable": True}}
UPSERT = {"provider": {**MUTABLE["provider"], "upsertExistingObjects": True}}
SHOWS_VALUES = """
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {version: {{ quote .Chart.Version }}, values: {{ omit .Values "password" | toJson | quote }}, edition: %s}
"""
PLACED_BY_VALUES = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {nodeSelector: {kubernetes.io/os: {{ .Values.os }} }, containers: [{name: app, image: app}]}
"""
DEAD_WEBHOOK = kind(
    "admissionregistration.k8s.io/v1",
    "ValidatingWebhookConfiguration",
    "guard",
    webhooks=[
        {
            "name": "guard.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
            "objectSelector": {"matchLabels": {"guarded": "yes"}},
            "rules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
            ],
        }
    ],
)
GUARDED = {"guard": DEAD_WEBHOOK, "a": settings({"a": "1"}, labels={"guarded": "yes"})}
IN_REPOSITORY = {"chart": "shop", "repositoryOpts": {"repo": "https://charts.example.org/stable"}}
HELM_UPGRADE = "helm upgrade app ./app --reuse-values --server-side=false --set"

CASES = {
    "config-map": [
        Step("create", {"a": settings({"a": "1"})}),
        Step("add a label", {"a": settings({"a": "1"}, labels={"b": "2"})}),
        Step("change data, which replaces it", {"a": settings({"a": "2"})}),
        Step(
            "refresh after kubectl changed it",
            verb="refresh",
            before="""kubectl patch cm settings -p '{"data": {"a": "9"}}'""",
        ),
        Step("put the value back", {**MUTABLE, "a": settings({"a": "2"})}),
        Step(
            "update after kubectl added a key",
            {**MUTABLE, "a": settings({"a": "3"})},
            before="""kubectl patch cm settings -p '{"data": {"extra": "1"}}'""",
        ),
        Step(
            "update a field that another manager took",
            {**MUTABLE, "a": settings({"a": "4"})},
            before="""kubectl patch cm settings --field-manager=argocd -p '{"data": {"a": "9"}}'""",
            fails=True,
        ),
        Step(
            "force that update", {**MUTABLE, "a": settings({"a": "4"}, annotations={"pulumi.com/patchForce": "true"})}
        ),
        Step("refresh after it was deleted", verb="refresh", before="kubectl delete cm settings"),
    ],
    "secret": [
        Step(
            "create from stringData", {**MUTABLE, "a": kind("v1", "Secret", "keys", stringData={"a": SECRET, "b": "2"})}
        ),
        Step("drop a key", {**MUTABLE, "a": kind("v1", "Secret", "keys", stringData={"a": SECRET})}),
        Step("refresh", verb="refresh"),
        Step("destroy", verb="destroy"),
    ],
    "ownership": [
        Step("create a retained object", {**UPSERT, "a": retained(settings({"a": "1", "b": "2"}))}),
        Step("rename it, and drop a key", {**UPSERT, "b": retained(settings({"a": "1"}))}),
        Step(
            "add a key under a stated manager",
            {**UPSERT, "c": retained(settings({"a": "1", "c": "3"}, annotations=ONE_MANAGER))},
        ),
        Step("rename it under that manager", {**UPSERT, "d": retained(settings({"a": "1"}, annotations=ONE_MANAGER))}),
        Step("patch it", {"p": {**settings({"p": "1"}), "patch": True}}),
        Step("drop the patch", {}),
        Step(
            "create an object that exists",
            {"e": settings({"a": "1"})},
            differs="The stand-in refuses it, as plugins from 4.29 on do. The built one is older, and takes it.",
        ),
    ],
    "misspelt": [
        Step(
            "create with a misspelt field",
            {"web": web(securityContext={"runAsNonroot": True})},
            differs="The plugin drops the field. The stand-in refuses the step, and names the real plugin.",
        )
    ],
    "workloads": [
        Step("create a Deployment", {"web": web()}),
        Step("change its image", {"web": web("web:2")}),
        Step("preview a new selector", {"web": web("web:2", "other")}, "preview"),
        Step("change its selector"),
        Step("refresh after it was scaled", verb="refresh", before="kubectl scale deployment web --replicas=2"),
        Step("destroy", verb="destroy"),
        Step("create one that cannot start", {"web": web(annotations=BRIEFLY, **NOWHERE)}, fails=True),
        Step("stop waiting for it", {"web": web(annotations={"pulumi.com/skipAwait": "true"}, **NOWHERE)}),
    ],
    "jobs": [
        Step("create a Job", {"a": job("migrate", "true")}),
        Step("change its command", {"a": job("migrate", "echo")}),
        Step("create one that fails", {"b": job("broken", "sh", "-c", "exit 3")}, fails=True),
    ],
    "service": [
        Step(
            "create a Service that selects no pod",
            {
                "a": kind(
                    "v1",
                    "Service",
                    "web",
                    {"pulumi.com/timeoutSeconds": "60"},
                    spec={"selector": {"no": "such"}, "ports": [{"port": 80}]},
                )
            },
            differs="The plugin goes on once the endpoints settle. The stand-in waits for a ready pod, and fails.",
        )
    ],
    "previews": [
        Step("preview an invalid object", {"a": settings({"not a key": "1"})}, "preview", fails=True),
        Step("preview an object of an unknown kind", {"a": kind("example.com/v1", "Thing", "a", spec={})}, "preview"),
        Step("create a StorageClass", {"a": storage("Delete")}),
        Step("preview a change to an immutable field", {"a": storage("Retain")}, "preview", fails=True),
        Step("register a webhook that is down", {"guard": DEAD_WEBHOOK}),
        Step("preview an object that it guards", GUARDED, "preview", fails=True),
        Step("create that object", fails=True),
    ],
    "local-chart": [
        Step("install", release(values={"a": 1}), before=lambda: write_chart("app", SHOWS_VALUES % "first")),
        Step("edit a template alone", before=lambda: write_chart("app", SHOWS_VALUES % "second")),
        Step("raise its version", before=lambda: write_chart("app", SHOWS_VALUES % "second", version="1.1.0")),
        Step("change a value, and add a secret one", release(values={"a": 2, "password": {"secret": SECRET}})),
        Step("refresh after Helm added a value", verb="refresh", before=f"{HELM_UPGRADE} extra=1"),
        Step("keep that value"),
        Step("refresh after Helm changed a value", verb="refresh", before=f"{HELM_UPGRADE} a=9"),
        Step("put that value back"),
        Step("change a value", release(values={"a": 3})),
        Step("drop all values", release()),
        Step("uninstall", {}),
    ],
    "ignored-chart": [
        Step(
            "install with all changes ignored",
            {"app": {**release(values={"a": 1})["app"], "options": {"ignore_changes": ["*"]}}},
            before=lambda: write_chart("app", SHOWS_VALUES % "first"),
        ),
        Step("refresh after its new owner changed it", verb="refresh", before=f"{HELM_UPGRADE} a=9"),
        Step("update, which undoes that"),
    ],
    "hooks": [
        Step(
            "install a chart whose pod cannot start",
            release(values={"os": "plan9"}, timeout=4),
            before=lambda: write_chart("app", PLACED_BY_VALUES, job("seed", "true", hook="post-install")),
            fails=True,
        ),
        Step("fix it, which skips its install hook", release(values={"os": "linux"})),
        Step(
            "upgrade with a hook that fails",
            before=lambda: write_chart(
                "app", PLACED_BY_VALUES, job("check", "false", hook="pre-upgrade"), version="2.0.0"
            ),
            fails=True,
        ),
    ],
    "repository": [
        Step(
            "preview a version that does not exist",
            release(**IN_REPOSITORY, version="9.9.9"),
            "preview",
            before=lambda: package_chart(CHARTS, "shop", "1.1.0", SHOWS_VALUES % "first"),
            fails=True,
        ),
        Step("install with no version", release(**IN_REPOSITORY)),
        Step(
            "update after a new major came out",
            before=lambda: package_chart(CHARTS, "shop", "2.0.0", SHOWS_VALUES % "second"),
        ),
        Step("ask for a range", release(**IN_REPOSITORY, version="^1")),
        Step("take it from a registry", release(chart="oci://registry.example.org/charts/shop", version="2.0.0")),
        Step("take it from an added repository", release(chart="team/shop", version="1.1.0")),
        Step("name no repository", release(chart="shop"), fails=True),
    ],
}
