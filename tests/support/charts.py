"""Writes small Helm charts."""

import json
import tarfile
from pathlib import Path


def write_chart(folder, *templates, version="1.0.0", name=None):
    """A template is text, or an object."""
    folder = Path(folder)
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text(
        json.dumps({"apiVersion": "v2", "name": name or folder.name, "version": version})
    )
    texts = [each if isinstance(each, str) else json.dumps(each) for each in templates]
    (folder / "templates/objects.yaml").write_text("\n---\n".join(texts))
    return folder


def package_chart(into, name, version, *templates):
    source = write_chart(Path(into, ".source", name), *templates, version=version)
    with tarfile.open(Path(into, f"{name}-{version}.tgz"), "w:gz") as archive:
        archive.add(source, name)


def job(name, *command, hook=None, restart="Never"):
    pod = {"restartPolicy": restart, "containers": [{"name": name, "image": name, "command": list(command)}]}
    metadata = {"name": name, "annotations": {"helm.sh/hook": hook} if hook else {}}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": metadata,
        "spec": {"backoffLimit": 0, "template": {"spec": pod}},
    }
