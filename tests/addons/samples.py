"""Manifests, a chart and its values, written from a seed as people write them."""

import random
from pathlib import Path

from tests.addons.custom_kinds import GROUP
from tests.support.charts import write_chart

_TEXTS = ["22:30", "2026-01-31", "'007'", "1.2.3", '"yes"', "a b # note", "é€", "''", "|\n    two\n    lines", "="]
_KEYS = ["9000", "__init__.py", "a.b-c", "plain", "1.5", "Capital"]
_SCALARS = ["no", "On", "y", "0o17", "017", "0x1F", "1_000", "1e3", ".5", "22:30", "2026-01-31", "[1, two]", "{a: b}"]
_TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {{name: {name}-chart}}
data:
  edit: "{edit}"
  values: {{{{ toJson .Values | quote }}}}
"""


class Sample:
    """Each `write` gives the next version of its files, in a folder of its name."""

    def __init__(self, seed):
        self.name, self._random = f"seed{seed}", random.Random(seed)
        self.manifests, self.chart = f"{self.name}/objects.yaml", f"./{self.name}/chart"
        self.values_files = [f"{self.name}/{name}.yaml" for name in ("all", "own")]

    def write(self):
        write_chart(self.chart, _TEMPLATE.format(name=self.name, edit=self._random.randrange(3)))
        for path in self.values_files:
            Path(path).write_text(f"top: {self._random.choice(_SCALARS)}\nnested:\n{self._entries(_SCALARS)}")
        kinds = [self._config_map, self._deployment, self._policy, self._custom_resource]
        Path(self.manifests).write_text("\n---\n".join(make() for make in self._random.sample(kinds, 3)))

    def _entries(self, values):
        keys = self._random.sample(_KEYS, self._random.randint(1, 4))
        return "".join(f"  {key}: {self._random.choice(values)}\n" for key in keys)

    def _maybe(self, text):
        return self._random.choice([text, ""])

    def _head(self, api_version, kind):
        labels = f"{{sample: {self.name}{self._maybe(', tier: web')}}}"
        return f"apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {self.name}, labels: {labels}}}\n"

    def _config_map(self):
        return f"{self._head('v1', 'ConfigMap')}data:\n{self._entries(_TEXTS)}"

    def _custom_resource(self):
        return f"{self._head(f'{GROUP}/v1', 'Cluster')}spec:\n{self._entries(_SCALARS)}"

    def _policy(self):
        rule = self._maybe("{from: [{podSelector: {}}], ports: [{port: 0x50}]}")
        return f"{self._head('networking.k8s.io/v1', 'NetworkPolicy')}spec: {{podSelector: {{}}, ingress: [{rule}]}}\n"

    def _deployment(self):
        env = ", ".join(f"{{name: {name}, value: '1'}}" for name in "ABC" if self._maybe(name))
        limits = self._maybe("limits: {cpu: 0.5, memory: 1024Mi}")
        return f"""{self._head("apps/v1", "Deployment")}spec:
  replicas: 0
  selector: {{matchLabels: &labels {{app: {self.name}}}}}
  template:
    metadata: {{labels: *labels}}
    spec:
      {self._maybe("hostNetwork: yes")}
      containers:
        - {{name: app, image: example.com/app:{self._random.randrange(3)}, env: [{env}], resources: {{{limits}}}}}
"""
