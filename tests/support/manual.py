"""The examples in the manual."""

import re
import textwrap

from tests.support.sandbox import REPOSITORY

PAGES = ["README.md", *sorted(f"docs/{file.name}" for file in (REPOSITORY / "docs").glob("*.md"))]


def code_blocks(page, language):
    found = re.findall(f"```{language}\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    return [textwrap.dedent(block) for block in found]
