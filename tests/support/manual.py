"""The examples in the manual."""

import re
import textwrap

from tests.support.sandbox import REPOSITORY

PAGES = ["README.md", *sorted(str(file.relative_to(REPOSITORY)) for file in (REPOSITORY / "docs").rglob("*.md"))]
# A fence is matched whole, so that a comment in it is not taken for a heading.
_HEADING_OR_BLOCK = re.compile(r"^#+ ([^\n]+)|```(\w*)\n(.*?)```", re.DOTALL | re.MULTILINE)


def sections(page, language):
    """The page's blocks in that language, by the heading above them."""
    found, heading = {}, ""
    for title, written_in, code in _HEADING_OR_BLOCK.findall((REPOSITORY / page).read_text()):
        heading = title or heading
        if written_in == language:
            found.setdefault(heading, []).append(textwrap.dedent(code))
    return found


def code_blocks(page, language):
    return [code for blocks in sections(page, language).values() for code in blocks]
