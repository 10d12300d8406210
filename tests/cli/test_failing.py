"""A crash is never taken for a verdict, and shows nothing that could be secret."""

import sys

import pytest

from firstup.cli import main


@pytest.mark.parametrize(
    ("words", "broken"),
    [
        (["check", "state.json"], "firstup_policies.reports.text.to_text"),
        (["why", "state.json", "a", "b"], "firstup_policies.reports.why.find_resource"),
        (["doctor"], "firstup._pulumi.project.find_file"),
        (["wait", "name", "a.test"], "firstup.cli.waiting.parse"),
        (["rehearse", "--stack", "dev"], "firstup_sandbox.ensure_programs"),
    ],
)
def test_a_crash_exits_with_2(words, broken, tmp_path, monkeypatch, capsys):
    def crash(*_, **__):
        raise KeyError("not-to-be-shown")

    (tmp_path / "Pulumi.yaml").write_text("name: shop\nruntime: python\n")
    (tmp_path / "state.json").write_text('{"version": 3, "deployment": {"resources": []}}')
    monkeypatch.setattr(broken, crash)
    monkeypatch.setattr(sys, "argv", ["firstup", *words])
    with pytest.raises(SystemExit) as ended:
        main()
    assert (ended.value.code, capsys.readouterr().err) == (
        2,
        "error: firstup failed with KeyError. Please report it.\n",
    )


@pytest.mark.parametrize("words", [["doctor"], ["rehearse", "--stack", "dev"]])
def test_a_broken_project_is_not_passed_over_for_one_above_it(cli, words, tmp_path, monkeypatch):
    (tmp_path / "Pulumi.yaml").write_text("name: outer\nruntime: nodejs\n")
    (inner := tmp_path / "inner").mkdir()
    (inner / "Pulumi.yaml").write_text("name: [")
    monkeypatch.chdir(inner)
    result = cli(*words)
    assert (result.exit_code, f"{inner / 'Pulumi.yaml'} is not a project" in result.stderr) == (2, True)
