"""The manual as a site, and as files on a Git host."""

import re
import subprocess
import sys

import pytest

from tests.support.sandbox import REPOSITORY


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Strict mode fails on a broken link or anchor, and on a page that the navigation lacks."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_site_has_the_files_that_pages_link_to_outside_docs(site):
    example = "examples/production/__main__.py"
    assert f'href="../../repository/{example}.txt"' in (site / "guides/eks/index.html").read_text()
    assert (site / f"repository/{example}.txt").read_text() == (REPOSITORY / example).read_text()
    assert 'href="../guides/gates/#' in (site / "CHANGELOG/index.html").read_text()


def test_the_readmes_links_lead_somewhere(site):
    links = re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", (REPOSITORY / "README.md").read_text())
    assert links
    for path, anchor in links:
        assert (REPOSITORY / path).is_file(), path
        if anchor:
            page = site / path.removeprefix("docs/").removesuffix(".md") / "index.html"
            assert f'id="{anchor}"' in page.read_text(), f"{path}#{anchor}"
