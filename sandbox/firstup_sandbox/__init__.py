"""A local, hostile cloud in which real Pulumi programs run."""

from firstup_sandbox.errors import SandboxError
from firstup_sandbox.install.host_packages import why_no_hosts
from firstup_sandbox.install.programs import ensure_programs
from firstup_sandbox.launch.launcher import find_charts, run
from firstup_sandbox.launch.tools import find_tools

__all__ = ["SandboxError", "ensure_programs", "find_charts", "find_tools", "run", "why_no_hosts"]
