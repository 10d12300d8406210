"""Takes the steps inside a sandbox, and writes down what each leaves in the cluster and the state."""

import base64
import contextlib
import json
import os
import subprocess
from pathlib import Path

from tests.conformance.kubernetes_steps import CASES, SECRET
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.stack import Stack

PROGRAM = """
import json, os, pathlib, pulumi

def with_secrets(value):
    if not isinstance(value, dict):
        return value
    if "secret" in value:
        return pulumi.Output.secret(value["secret"])
    return {key: with_secrets(item) for key, item in value.items()}

wanted = json.loads(pathlib.Path("resources.json").read_text())
settings = {"kubeconfig": os.environ["KUBECONFIG"], "namespace": pulumi.get_project(), **wanted.pop("provider", {})}
provider = pulumi.ProviderResource("kubernetes", "cluster", settings)
for name, item in wanted.items():
    options = pulumi.ResourceOptions(provider=provider, **item.pop("options", {}))
    if "release" in item:
        pulumi.CustomResource("kubernetes:helm.sh/v3:Release", name, with_secrets(item["release"]), options)
    else:
        version = item["apiVersion"] if "/" in item["apiVersion"] else "core/v1"
        token = f"kubernetes:{version}:{item['kind']}{'Patch' if item.pop('patch', False) else ''}"
        pulumi.CustomResource(token, name, item, options)
"""
_KINDS = "configmaps,secrets,deployments,services,jobs,storageclasses"


def observe_all():
    kubeconfig, seen = start_bare_cluster(), {}
    os.environ["KUBECONFIG"] = str(kubeconfig)
    for case, steps in CASES.items():
        shell("kubectl", "create", "namespace", case)
        shell("kubectl", "config", "set-context", "--current", f"--namespace={case}")
        Path(case).mkdir()
        with contextlib.chdir(case):
            Path("Pulumi.yaml").write_text(f"name: {case}\nruntime: python\n")
            Path("__main__.py").write_text(PROGRAM)
            stack, uids = Stack(), {}
            for step in steps:
                seen[f"{case}: {step.title}"] = _take(stack, case, step, uids)
    Path("seen.json").write_text(json.dumps(seen))


def _take(stack, case, step, uids):
    if callable(step.before):
        step.before()
    elif step.before:
        subprocess.run(step.before, shell=True, check=True)
    if step.resources is not None:
        Path("resources.json").write_text(json.dumps(step.resources))
    succeeded, said = stack.attempt(step.verb)
    backend = Path(os.environ["PULUMI_BACKEND_URL"].removeprefix("file://"))
    stored = (backend / ".pulumi/stacks" / case / "dev.json").read_text()
    resources = (json.loads(stored)["checkpoint"].get("latest") or {}).get("resources") or []
    return {
        "said": said,
        "succeeded": succeeded,
        # A refresh reports a change of any output, and the two store different ones.
        "changes": None if step.verb == "refresh" else [one for one in stack.changes() if " kubernetes " not in one],
        "cluster": dict(filter(None, (_in_cluster(item, uids) for item in _objects()))),
        "state": [_in_state(one) for one in resources if one["type"].startswith("kubernetes:")],
        "secret in plain": any(form in stored for form in (SECRET, base64.b64encode(SECRET.encode()).decode())),
    }


def _objects():
    return json.loads(shell("kubectl", "get", _KINDS, "--output=json"))["items"]


def _in_cluster(item, uids):
    metadata, spec = item["metadata"], item.get("spec", {})
    name = f"{item['kind']}/{metadata['name']}"
    if metadata["name"] == "kube-root-ca.crt":
        return None
    if item.get("type") == "helm.sh/release.v1":
        return name, metadata["labels"]["status"]
    is_new, uids[name] = uids.get(name) != metadata["uid"], metadata["uid"]
    return name, {
        "new": is_new,
        "labels": {key: value for key, value in metadata.get("labels", {}).items() if "uid" not in key},
        "annotations": metadata.get("annotations", {}),
        "pod": spec.get("template", {}).get("spec"),
        **{key: spec.get(key) for key in ("replicas", "ports")},
        **{key: item.get(key) for key in ("data", "reclaimPolicy")},
    }


def _in_state(resource):
    outputs, inputs = resource["outputs"], resource["inputs"]
    about = {"urn": resource["urn"], "id": resource["id"], "unfinished": bool(resource.get("initErrors"))}
    if resource["type"].endswith(":Release"):
        return about | {"version": inputs.get("version"), "status": outputs["status"]["status"]}
    is_secret = resource["type"].endswith(":Secret")
    return about | {
        "data": None if is_secret else inputs.get("data"),
        "replicas": outputs.get("spec", {}).get("replicas"),
    }
