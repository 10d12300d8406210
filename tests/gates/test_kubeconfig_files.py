"""A kubeconfig that is given by its path."""

import pytest
import yaml

from firstup.kube.faults import ApiFault
from firstup.kube.login import contents, kubeconfig_login


def write(folder, user, authority="tls/ca.pem"):
    config = {
        "clusters": [{"name": "a", "cluster": {"server": "https://api.test", "certificate-authority": authority}}],
        "users": [{"name": "a", "user": user}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
    }
    (folder / "config").write_text("# Made by hand.\n" + yaml.safe_dump(config))
    return str(folder / "config")


def test_its_paths_start_at_its_folder(tmp_path):
    (tmp_path / "tls").mkdir()
    (tmp_path / "tls" / "ca.pem").write_text("authority")
    (tmp_path / "token").write_text("opaque\n")
    login = kubeconfig_login(write(tmp_path, {"tokenFile": "token"}))
    assert (login.authority, login.sign_in().token) == ("authority", "opaque")


def test_so_does_a_command_with_a_slash(tmp_path):
    config = yaml.safe_load(contents(write(tmp_path, {"exec": {"command": "./bin/sign-in"}})))
    assert config["users"][0]["user"]["exec"]["command"] == str(tmp_path / "bin" / "sign-in")


def test_any_other_file_is_stored_as_it_is(tmp_path):
    path = write(tmp_path, {"exec": {"command": "aws"}}, authority="/etc/ca.pem")
    assert contents(path) == (tmp_path / "config").read_text()


def test_a_broken_file_is_not_quoted(tmp_path):
    (tmp_path / "config").write_text("token: [hunter2")
    with pytest.raises(ApiFault) as caught:
        contents(str(tmp_path / "config"))
    assert caught.value.detail == "it is not a well-formed kubeconfig"
