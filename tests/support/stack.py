"""Drives `pulumi` and `kubectl` from a test function that runs inside the sandbox (see `Sandbox.call`)."""

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

import yaml

from tests.support.processes import attempt, kill_with_descendants, shell

_EVENTS = {"PULUMI_DEBUG_COMMANDS": "1"}
_CHANGES = ("create", "update", "delete", "replace", "create-replacement", "delete-replaced")


class Stack:
    def __init__(self, name="dev"):
        self.name = name
        self._events = Path(f"{name}-events.jsonl")
        shell("pulumi", "stack", "init", name)

    def describe(self, cluster):
        """Make `cluster` the stack's `firstup:cluster`."""
        self.configure("firstup:cluster", cluster)

    def configure(self, key, value):
        file = Path(f"Pulumi.{self.name}.yaml")
        settings = yaml.safe_load(file.read_text()) if file.exists() else {}
        settings.setdefault("config", {})[key] = value
        file.write_text(yaml.safe_dump(settings))

    def pulumi(self, *words, ok=True, env=None):
        return shell("pulumi", *words, "--stack", self.name, ok=ok, env=env)

    def deploy(self, verb, *flags, ok=True, env=None):
        """Run a deployment, and keep its steps for `changes`."""
        return shell(*self._deployment(verb), *flags, ok=ok, env=_EVENTS | (env or {}))

    def attempt(self, verb):
        """Like `deploy`, for one that may go either way. Gives whether it succeeded, and its output."""
        done = attempt(*self._deployment(verb), env=_EVENTS)
        return done.returncode == 0, done.stdout

    def _deployment(self, verb):
        quick = [] if verb == "preview" else ["--yes", "--skip-preview"]
        return ["pulumi", verb, *quick, f"--event-log={self._events}", "--stack", self.name]

    @contextlib.contextmanager
    def in_background(self, verb, *flags, env=None):
        """Gives the engine's process and the file with its output. One that still runs at the end is killed."""
        log, command = Path(f"{self.name}-background.log"), ["pulumi", verb, "--yes", "--skip-preview", *flags]
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, "--stack", self.name],
                stdout=output,
                stderr=output,
                env=os.environ | (env or {}),
                start_new_session=True,
            )
        try:
            yield process, log
        finally:
            if process.poll() is None:
                kill_with_descendants(process.pid)
            print("$", *command, f"-> {process.wait()}\n{log.read_text()}", flush=True)

    def up(self, *flags, **options):
        return self.deploy("up", *flags, **options)

    def preview(self, *flags, **options):
        return self.deploy("preview", *flags, **options)

    def destroy(self, *flags, **options):
        return self.deploy("destroy", *flags, **options)

    def changes(self):
        """What the last deployment did, in the order in which it finished: `update NodeGroup shop-system`."""
        events = [json.loads(line) for line in self._events.read_text().splitlines()]
        steps = [event["resOutputsEvent"]["metadata"] for event in events if "resOutputsEvent" in event]
        return [
            f"{step['op']} {step['type'].rpartition(':')[2]} {step['urn'].rpartition('::')[2]}"
            for step in steps
            if step["op"] in _CHANGES and (step.get("new") or step["old"]).get("custom")
            if not re.search(
                "::pulumi:providers:[^:]+::default", step["urn"]
            )  # The engine's own, which hold all config.
        ]

    def export(self):
        return self.pulumi("stack", "export")

    def resources(self):
        return json.loads(self.export())["deployment"].get("resources") or []

    def kubectl(self, *words, ok=True, stdin=None):
        config = Path(f"{self.name}.kubeconfig")
        if not config.exists():
            config.write_text(self.pulumi("stack", "output", "kubeconfig", "--show-secrets"))
        return shell("kubectl", f"--kubeconfig={config}", *words, ok=ok, stdin=stdin)

    def apply(self, *objects):
        return self.kubectl(
            "apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        )

    def pod_ids(self):
        return {pod["metadata"]["uid"] for pod in self.get("pods", "--all-namespaces")["items"]}

    def get(self, *words):
        return json.loads(self.kubectl("get", *words, "--output=json"))
