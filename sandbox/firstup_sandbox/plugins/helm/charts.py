"""The chart that a release's inputs name."""

import yaml

from firstup_sandbox.plugins.provider import Launch, ProviderError
from firstup_sandbox.plugins.values import Properties, dig, has_unknown


def offer_chart(launch: Launch, inputs: Properties) -> None:
    if not has_unknown(list(named := _named(inputs))):
        launch.charts.offer(*named, launch.cwd)


def chart_flags(inputs: Properties) -> list[str]:
    _, version, repository = _named(inputs)
    return [f"--version={version}", f"--repo={repository}", f"--devel={bool(inputs.get('devel'))}"]


def chart_version(launch: Launch, inputs: Properties) -> str:
    """The one that Helm would install now."""
    offer_chart(launch, inputs)
    shown = launch.charts.helm(launch.cwd, "show", "chart", *chart_flags(inputs), "--", inputs["chart"])
    if shown.returncode:
        raise ProviderError(f"{helm_error(shown.stderr)}; check the chart name and repository configuration.")
    # Helm prints what it pulled from a registry above the chart's description, and that reads as YAML too.
    return str(yaml.load(shown.stdout, yaml.BaseLoader)["version"])


def helm_error(output: str) -> str:
    return (output.partition("Error: ")[2] or output).strip()


def _named(inputs: Properties) -> tuple[str, str, str]:
    chart, version, repository = (str(dig(inputs, key) or "") for key in ("chart", "version", "repositoryOpts.repo"))
    return chart, version, repository
