"""What a rehearsal is asked to do."""

import re
import shlex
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
        return shlex.join(words + [word for pattern in self.allowed for word in ("--allow-inert", pattern)])


def require_project(stack: str) -> None:
    """Refuses what would fail every run alike."""
    from firstup._pulumi.project import NAME, Project

    if not re.fullmatch(NAME, stack):
        refuse("--stack takes a stack's bare name, such as dev, with no organization or project.")
    project = Project.required()
    if project.language != "python":
        refuse(f"the sandbox runs only Python programs, not {project.language}. Use `firstup check`.")
    if project.stacks and stack not in project.stacks:
        refuse(
            f"there is no Pulumi.{stack}.yaml. Choose one of: {', '.join(project.stacks)}. "
            "For a stack with no config, create that file empty."
        )
