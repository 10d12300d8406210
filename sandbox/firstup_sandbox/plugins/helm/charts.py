"""The chart that a release's inputs name."""

import json
import tempfile

import yaml

from firstup_sandbox.plugins.provider import Launch, ProviderError
from firstup_sandbox.plugins.values import Properties, dig, has_unknown


def register_chart(launch: Launch, inputs: Properties) -> None:
    if not has_unknown(list(named := _named(inputs))):
        launch.charts.register(*named, launch.cwd)


def chart_flags(inputs: Properties) -> list[str]:
    _, version, repository = _named(inputs)
    return [f"--version={version}", f"--repo={repository}", f"--devel={bool(inputs.get('devel'))}"]


def chart_version(launch: Launch, inputs: Properties) -> str:
    """The one that Helm would install now."""
    register_chart(launch, inputs)
    shown = launch.charts.helm(launch.cwd, "show", "chart", *chart_flags(inputs), "--", inputs["chart"])
    if shown.returncode:
        raise ProviderError(f"{helm_error(shown.stderr)}; check the chart name and repository configuration.")
    # Helm prints what it pulled from a registry above the chart's description, and that reads as YAML too.
    return str(yaml.load(shown.stdout, yaml.BaseLoader)["version"])


def as_release_inputs(options: Properties) -> Properties:
    """The chart that the options of the function `kubernetes:helm:template` name."""
    chart = options.get("path") or "/".join(filter(None, [options.get("repo"), options.get("chart")]))
    return {**options, "chart": chart, "repositoryOpts": options.get("fetch_opts")}


def render(launch: Launch, options: Properties, kubernetes_version: str | None) -> list[Properties]:
    register_chart(launch, inputs := as_release_inputs(options))
    flags = [
        *chart_flags(inputs),
        f"--namespace={options.get('namespace') or 'default'}",
        f"--include-crds={not options.get('skip_crd_rendering')}",
        f"--skip-tests={not options.get('include_test_hook_resources')}",
        *([f"--kube-version={kubernetes_version}"] if kubernetes_version else []),
    ]
    with tempfile.NamedTemporaryFile("w", dir=launch.world.settings.folder("helm")) as values:
        json.dump(options.get("values") or {}, values)
        values.flush()
        words = ["template", f"--values={values.name}", *flags, "--", options["release_name"], inputs["chart"]]
        done = launch.charts.helm(launch.cwd, *words)
    if done.returncode:
        raise ProviderError(f"failed to generate YAML for specified Helm chart: {helm_error(done.stderr)}")
    documents = json.loads(json.dumps(list(yaml.safe_load_all(done.stdout)), default=str))
    return [document for document in documents if isinstance(document, dict) and "kind" in document]


def helm_error(output: str) -> str:
    return (output.partition("Error: ")[2] or output).strip()


def _named(inputs: Properties) -> tuple[str, str, str]:
    chart, version, repository = (str(dig(inputs, key) or "") for key in ("chart", "version", "repositoryOpts.repo"))
    return chart, version, repository
