"""What a rehearsal is asked to do."""

import re
import shlex
import shutil
from collections.abc import Collection
from dataclasses import dataclass

from firstup.cli.failing import refuse

SPEED, MINUTES = 60.0, 30.0


@dataclass(frozen=True)
class Plan:
    stack: str
    speed: float = SPEED
    minutes: float = MINUTES
    parallel: int | None = None
    allowed: tuple[str, ...] = ()
    """Patterns of the types that may go unmodelled."""
    tools: str | None = None
    charts: str | None = None
    references: tuple[str, ...] = ()
    """Each as STACK=SOURCE."""
    cluster: bool = False
    kubeconfig_key: str | None = None

    @property
    def folder_options(self) -> list[str]:
        """Both `rehearse` and `sandbox run` take these."""
        given = {"--tools": self.tools, "--charts": self.charts}
        return [word for option, folder in given.items() if folder for word in (option, folder)]

    def replay(self, seed: int) -> str:
        words = ["firstup", "rehearse", "--stack", self.stack, "--seed", str(seed), "--runs", "1"]
        words += ["--speed", f"{self.speed:g}"] if self.speed != SPEED else []
        words += ["--timeout", f"{self.minutes:g}"] if self.minutes != MINUTES else []
        words += ["--parallel", str(self.parallel)] if self.parallel else []
        words += self.folder_options
        words += [word for reference in self.references for word in ("--reference", reference)]
        words += ["--kubeconfig-key", self.kubeconfig_key] if self.kubeconfig_key else ["--cluster"] * self.cluster
        return shlex.join(words + [word for pattern in self.allowed for word in ("--allow-inert", pattern)])


def require_project(stack: str, programs: Collection[str]) -> None:
    """Refuses what would fail every run alike. `programs` are those that the sandbox takes from the user."""
    from firstup._pulumi.project import NAME, Project

    if not re.fullmatch(NAME, stack):
        refuse("--stack takes a stack's bare name, such as dev, with no organization or project.")
    project = Project.required()
    host = f"pulumi-language-{project.language}"
    if project.language != "python" and host not in programs and not shutil.which(host):
        refuse(
            f"the sandbox has a language host only for Python, and {host} is not installed. "
            "Install the Pulumi CLI, which comes with it, or name its folder with --tools."
        )
    if project.stacks and stack not in project.stacks:
        refuse(
            f"there is no Pulumi.{stack}.yaml. Choose one of: {', '.join(project.stacks)}. "
            "For a stack with no config, create that file empty."
        )
