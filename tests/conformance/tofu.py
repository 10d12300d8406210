"""Runs OpenTofu with the real AWS provider, the one that pulumi-aws wraps. Use it only inside the sandbox."""

import json
import os
import subprocess
from pathlib import Path

from firstup_sandbox.install.programs import ensure_packages

SOURCE = "registry.terraform.io/hashicorp/aws"
_PACKAGES = ("opentofu 1.11.*", "terraform-provider-aws 6.46.*")


def install():
    """Call it once outside the sandbox, which has no network."""
    return ensure_packages(_PACKAGES, "OpenTofu and the AWS provider")


class Tofu:
    def __init__(self, folder, endpoint=None):
        self.folder = Path(folder).resolve()
        self.folder.mkdir(exist_ok=True)
        prefix = install()
        self._program = prefix / "bin" / "tofu"
        (provider,) = prefix.glob(f"plugins/{SOURCE}/*/*")
        # An override needs no `init`, and spares each command the hashing of a 1.3 GB file.
        settings = self.folder / "tofurc"
        settings.write_text(f'provider_installation {{\n  dev_overrides {{\n    "{SOURCE}" = "{provider}"\n  }}\n}}\n')
        self._environment = os.environ | {
            "TF_CLI_CONFIG_FILE": str(settings),
            "CHECKPOINT_DISABLE": "1",
            "AWS_ENDPOINT_URL": endpoint or os.environ["AWS_ENDPOINT_URL"],
        }
        self.write({})

    def write(self, configuration):
        header = {"terraform": {"required_providers": {"aws": {"source": SOURCE}}}}
        (self.folder / "main.tf.json").write_text(json.dumps(header | configuration, indent=1))

    def schema(self):
        return json.loads(self._run("providers", "schema", "-json"))["provider_schemas"][SOURCE]

    def complaints(self):
        """The errors and warnings of `validate`, such as deprecations."""
        found = json.loads(self._run("validate", "-json", check=False))["diagnostics"]
        return [
            f"{each.get('address', '')}: {each['summary']} {each['detail']}"
            for each in found
            if "development overrides" not in each["summary"]
        ]

    def apply(self, *flags):
        self._run("apply", "-auto-approve", "-no-color", "-parallelism=64", *flags)

    def plan(self, *flags):
        self._run("plan", "-no-color", "-parallelism=64", "-out=plan", *flags)
        return {
            each["address"]: each["change"]
            for each in json.loads(self._run("show", "-json", "plan"))["resource_changes"]
        }

    @property
    def state(self):
        return json.loads((self.folder / "terraform.tfstate").read_text())

    @state.setter
    def state(self, state):
        (self.folder / "terraform.tfstate").write_text(json.dumps(state))

    def _run(self, *words, check=True):
        done = subprocess.run(
            [self._program, *words], cwd=self.folder, env=self._environment, capture_output=True, text=True
        )
        (self.folder / f"{words[0]}.log").write_text(done.stdout + done.stderr)
        assert done.returncode == 0 or not check, f"tofu {' '.join(words)} in {self.folder}:\n{done.stderr}"
        return done.stdout
