"""mypy and pyright, run as a user would, each once over all programs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import firstup
from firstup_sandbox.install.programs import ensure_packages
from tests.support.docstrings import GIVEN, examples_of
from tests.support.sandbox import REPOSITORY
from tools.public import components

PYRIGHT = "pyright ==1.1.408"
PROGRAMS = Path(__file__).with_name("programs")
WRONG = dict(enumerate((PROGRAMS / "wrong.py").read_text().splitlines(), start=1))
FOR_CUSTOM_GATE = 'from checks import PortIsOpen\n\ndatabase = aws.rds.Instance.get("given", "given")\n'


def gather(folder):
    """Into one folder, under names that differ: mypy refuses two modules named `__main__`."""
    for file in (*PROGRAMS.glob("*.py"), REPOSITORY / "__main__.py", *REPOSITORY.glob("examples/*/*.py")):
        name = f"main_of_{file.parent.name.replace('-', '_')}.py" if file.stem == "__main__" else file.name
        (folder / name).write_text(file.read_text())
    for name in firstup.__all__:
        for index, example in enumerate(examples_of(name)):
            given = GIVEN + (FOR_CUSTOM_GATE if name == "CustomGate" else "")
            # In a function, so that an example may have a `cluster` of its own.
            body = "".join(f"    {line}\n" for line in example.splitlines())
            (folder / f"docstring_{name}_{index}.py").write_text(f"{given}\n\ndef example() -> None:\n{body}")


def mypy(folder):
    """With the settings and the cache of `make lint`, which, like users, runs no plugin."""
    words = ["--output", "json", *folder.glob("*.py")]
    done = subprocess.run([sys.executable, "-m", "mypy", *words], cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    found = [json.loads(line) for line in done.stdout.splitlines()]
    return [(one["file"], one["line"], one["message"]) for one in found if one["severity"] == "error"]


def pyright(folder):
    prefix = ensure_packages((PYRIGHT,), "pyright")
    # Its Python wrapper would ask PyPI for a newer version.
    script = next(prefix.glob("lib/python*/site-packages/pyright/dist/index.js"))
    (folder / "pyrightconfig.json").write_text(json.dumps({"typeCheckingMode": "standard"}))
    words = [prefix / "bin/node", script, "--outputjson", "--pythonpath", sys.executable]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    found = json.loads(done.stdout)["generalDiagnostics"]
    return [(one["file"], one["range"]["start"]["line"] + 1, one["message"]) for one in found]


# One test for each checker, since a fixture would run it again in every worker.
@pytest.mark.slow
@pytest.mark.parametrize("checker", [mypy, pyright])
def test_exactly_the_marked_lines_are_flagged(checker, tmp_path):
    gather(tmp_path)
    flagged = {(Path(file).name, line): message for file, line, message in checker(tmp_path)}
    marked = {("wrong.py", number) for number, line in WRONG.items() if "# wrong: " in line}
    unexpected = [
        f"{file}:{line}: {message}" for (file, line), message in flagged.items() if (file, line) not in marked
    ]
    missed = [WRONG[line] for _, line in sorted(marked - flagged.keys())]
    assert not unexpected + missed, "\n".join(["Flagged:", *unexpected, "Missed:", *missed])
    if checker is mypy:
        assert any('did you mean "version"' in message for message in flagged.values())


@pytest.mark.parametrize("name", [component.__name__ for component in components().values()])
def test_each_component_has_a_right_program_and_wrong_ones(name):
    call = f"firstup.{name}("
    assert call in (PROGRAMS / "right.py").read_text()
    mistakes = {line.partition("# wrong: ")[2] for line in WRONG.values() if line.startswith(call)}
    assert mistakes >= {"keyword", "nested key", "type"}
