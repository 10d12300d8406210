"""`firstup init`, and the install commands that name where this copy came from."""

import json
import os
import shlex
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement

import firstup
from firstup._pulumi import project
from firstup._support import installation
from firstup.config.stack import read_description
from tests.support.sandbox import REPOSITORY

EXTRAS = {"eks": "aws", "kapsule": "scaleway", "kubeadm": "kubeadm"}


@pytest.fixture
def installed_from(monkeypatch):
    def record(origin):
        monkeypatch.setattr(metadata.PathDistribution, "read_text", lambda *_: origin and json.dumps(origin))

    return record


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.exists()}


@pytest.mark.parametrize("cloud", EXTRAS)
def test_it_writes_a_valid_project_whose_requirement_has_an_address(cli, tmp_path, cloud):
    folder = tmp_path / "new" / "My Shop's (2)"
    result = cli("init", folder, "--cloud", cloud.upper(), "--stack", "prod")
    assert result.exit_code == 0
    assert f"    cd {shlex.quote(str(folder))}\n    pulumi stack init prod\n" in result.stdout
    assert project.read(folder / "Pulumi.yaml")["name"] == "My-Shop-s-2"
    description = project.read(folder / "Pulumi.prod.yaml")["config"]["firstup:cluster"]
    assert read_description(description, where="")[1] == cloud
    assert json.loads((folder / "firstup.schema.json").read_text())["definitions"]
    (needed,) = [Requirement(line) for line in (folder / "requirements.txt").read_text().splitlines() if line[0] != "#"]
    assert (needed.name, needed.extras, "://" in needed.url) == ("firstup", {EXTRAS[cloud]}, True)


@pytest.mark.parametrize(("folder", "name"), [("2027", "2027"), ("aws", "aws-cluster"), ("店", "cluster")])
def test_any_folder_gives_a_name_that_pulumi_takes(cli, tmp_path, folder, name):
    cli("init", folder, "--cloud", "eks")
    assert project.read(tmp_path / folder / "Pulumi.yaml")["name"] == name


@pytest.mark.parametrize("taken", ["Pulumi.yaml", "Pulumi.yml", "Pulumi.dev.yaml", "__main__.py", "requirements.txt"])
def test_it_writes_nothing_if_it_would_overwrite_or_shadow_a_file(cli, tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    result = cli("init", ".", "--cloud", "eks")
    assert (result.exit_code, contents(tmp_path)) == (2, {taken: b"mine"})
    assert f"already has {taken}. Nothing was written." in result.stderr


def test_every_project_and_the_pack_name_pip_so_that_no_lock_file_above_them_decides(cli, tmp_path):
    cli("init", ".", "--cloud", "eks")
    files = [tmp_path / "Pulumi.yaml", REPOSITORY / "Pulumi.yaml", REPOSITORY / "policies/PulumiPolicy.yaml"]
    for file in [*files, *REPOSITORY.glob("examples/*/Pulumi.yaml")]:
        assert project.read(file)["runtime"] == {"name": "python", "options": {"toolchain": "pip"}}, file


def test_it_writes_through_no_link_and_leaves_other_files_alone(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    (tmp_path / "__main__.py").symlink_to("elsewhere")
    assert (cli("init", ".", "--cloud", "eks").exit_code, os.path.lexists("elsewhere")) == (2, False)
    (tmp_path / "__main__.py").unlink()
    assert (cli("init", ".", "--cloud", "eks").exit_code, contents(tmp_path)["README.md"]) == (0, b"mine")


@pytest.mark.parametrize(
    "words", [["file"], ["file/a"], ["a", "--stack", "../b"], ["a", "--cloud", "gke"], ["a" * 300]]
)
def test_a_wrong_argument_exits_with_2(cli, tmp_path, words):
    (tmp_path / "file").touch()
    assert (cli("init", "--cloud", "eks", *words).exit_code, contents(tmp_path)) == (2, {"file": b""})


@pytest.mark.parametrize(
    ("origin", "arguments"),
    [
        ({"url": "file:///a%20b/f.whl", "archive_info": {}}, ["firstup[aws] @ file:///a%20b/f.whl"]),
        (
            {"url": "https://git.example.com/f", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            ["firstup[aws] @ git+https://git.example.com/f@abc"],
        ),
        (
            {"url": "file:///src/f", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            ["firstup[aws] @ git+file://localhost/src/f@abc"],
        ),
        ({"url": "file:///a%20b", "dir_info": {"editable": True}}, ["--editable", "/a b[aws]"]),
        (None, [".[aws]"]),
    ],
)
def test_an_install_command_names_this_copys_source(installed_from, origin, arguments):
    installed_from(origin)
    command = installation.install_advice("aws").partition("un: ")[2]
    assert shlex.split(command) == [sys.executable, "-m", "pip", "install", *arguments]


def test_with_no_known_source_the_requirements_name_no_package(cli, installed_from, tmp_path):
    installed_from(None)
    cli("init", ".", "--cloud", "eks")
    assert {line[0] for line in (tmp_path / "requirements.txt").read_text().splitlines()} == {"#"}


@pytest.mark.parametrize(
    ("cloud", "package"),
    [
        ("eks", "pulumi_aws"),
        ("eks", "boto3"),
        ("kapsule", "pulumiverse_scaleway"),
        ("kapsule", "scaleway"),
        ("kubeadm", "paramiko"),
        ("kubeadm", "boto3"),
    ],
)
def test_a_missing_part_of_an_extra_gives_the_install_command_at_once(cli, monkeypatch, cloud, package):
    monkeypatch.setitem(sys.modules, package, None)
    advice = f"not installed: {package}.\n{installation.install_advice(EXTRAS[cloud])}"
    assert advice in cli("init", ".", "--cloud", cloud).stdout
    for use in (
        lambda: getattr(firstup, f"{cloud.title()}Cluster"),
        lambda: read_description({"kind": cloud}, where=""),
    ):
        with pytest.raises(firstup.MissingExtraError) as caught:
            use()
        assert advice in str(caught.value)


def test_wait_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    result = cli("wait", "load-balancer", "arn")
    assert (result.exit_code, installation.install_advice("aws") in result.stderr) == (2, True)
