"""Puts into the site the files outside docs/ that pages link to, so that one link works there and on a Git host."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

_ROOT = Path(__file__).resolve().parents[1]
_DOCS = _ROOT / "docs"
_CHANGELOG = "CHANGELOG.md"
_UPWARD_LINK = re.compile(r"(?<=\]\()\.\./[^)#]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    linked = {
        _outside_file(page.src_uri, link)
        for page in files.documentation_pages()
        for link in _UPWARD_LINK.findall(page.content_string)
    }
    for file in sorted(filter(None, linked)):
        content = file.read_text(encoding="utf-8")
        if file.name == _CHANGELOG:
            content = content.replace("](docs/", "](")
        files.append(File.generated(config, _place_in_site(file), content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def moved(link: re.Match[str]) -> str:
        file = _outside_file(page.file.src_uri, link[0])
        return os.path.relpath(_place_in_site(file), Path(page.file.src_uri).parent) if file else link[0]

    return _UPWARD_LINK.sub(moved, markdown)


def _outside_file(page: str, link: str) -> Path | None:
    """None also for a missing file, whose link MkDocs then reports."""
    file = (_DOCS / page).parent.joinpath(link).resolve()
    return file if file.is_file() and not file.is_relative_to(_DOCS) else None


def _place_in_site(file: Path) -> str:
    """Browsers show a .txt file, and would download the others."""
    return _CHANGELOG if file.name == _CHANGELOG else f"repository/{file.relative_to(_ROOT).as_posix()}.txt"
