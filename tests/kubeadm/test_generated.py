"""What firstup writes for hosts, checked by the programs that will read it."""

import json
import os
import subprocess
from importlib import resources
from pathlib import Path

import pytest
import yaml

from firstup.addons.manifests import pod_template
from firstup.kubeadm import built_in, config
from firstup.kubeadm.user_data import user_data
from firstup_sandbox.install.host_packages import ensure_host_programs
from firstup_sandbox.layout import SETTINGS_VARIABLE, Settings
from tests.kubeadm.lab import air_gapped, needs_hosts
from tests.support.processes import shell

PLAIN = {
    "name": "shop",
    "host": "k8s.example.com",
    "version": "1.34.3",
    "podCidr": "10.244.0.0/16",
    "serviceCidr": "10.96.0.0/16",
    "patches": {},
}
MIRRORED = PLAIN | {"imageRepository": "mirror.example.com/k8s", "patches": air_gapped()["patches"]}
FLAGS_AS_GUIDES_HAVE_THEM = PLAIN | {
    "port": 8443.0,
    "host": "10.0.0.100",
    "patches": {
        "cluster": {"apiServer": {"extraArgs": {"profiling": False}}, "etcd": {"local": {"extraArgs": ["--debug"]}}},
        "init": {"nodeRegistration": {"kubeletExtraArgs": {"max-pods": 70.0}}},
        "join": {"nodeRegistration": {"kubeletExtraArgs": [{"name": "v", "value": 2.0}]}},
    },
}
NODE = {"key": "a", "pool": "web", "name": "a", "address": "10.0.0.11", "taints": [built_in.CONTROLLER_TAINT]}
SECRETS = {"token": "abcdef.0123456789abcdef", "ca_hash": f"sha256:{'0' * 64}"}


def validate_all():
    kubeadm = str(Settings.loads(os.environ[SETTINGS_VARIABLE]).program("kubeadm"))

    def validate(text, ok=True):
        Path("kubeadm.yaml").write_text(text)
        shell(kubeadm, "config", "validate", "--config=kubeadm.yaml", ok=ok)

    for settings in (PLAIN, MIRRORED, FLAGS_AS_GUIDES_HAVE_THEM):
        validate(config.init_config(settings, NODE))
        validate(config.init_config(settings, NODE, with_addons=True))
        validate(config.join_config(settings, NODE, **SECRETS, certificate_key=None))
        validate(config.join_config(settings, NODE, **SECRETS, certificate_key="a1" * 32))
    validate(config.init_config(PLAIN | {"patches": {"cluster": {"noSuchKey": 1}}}, NODE), ok=False)


@pytest.mark.engine
def test_kubeadm_accepts_every_config(sandbox):
    run = sandbox.call(validate_all)
    assert run.status == 0, run.output


@pytest.mark.engine
@needs_hosts
def test_cloud_init_accepts_the_user_data(sandbox):
    library = ensure_host_programs(["cloud-init"]) / "lib/python3/dist-packages"
    sandbox.write("good", user_data("1.34.3", "1.7.28"))
    sandbox.write("bad", "#cloud-config\nruncmd: 5\n")
    check = f"""
        import sys
        sys.path += [{str(library)!r}, "/usr/lib/python3/dist-packages"]
        import yaml
        from cloudinit.config.schema import SchemaValidationError, get_schema, validate_cloudconfig_schema

        for name in ("good", "bad"):
            try:
                validate_cloudconfig_schema(yaml.safe_load(open(name)), get_schema(), strict=True)
                print(name, "passes")
            except SchemaValidationError:
                print(name, "fails")
    """
    assert sandbox.python(check).output.splitlines()[-2:] == ["good passes", "bad fails"]


def test_user_data_pins_its_packages_and_fits_ec2():
    text = user_data("1.34.3", "1.7.28")
    assert text.startswith("#cloud-config\n")
    assert yaml.safe_load(text)["runcmd"][0][1:] == ["1.34.3", "1.7.28", "kubelet", "kubectl", "kubeadm"]
    assert len(text) < 12_000


def test_every_script_parses():
    scripts = [file for file in resources.files("firstup.kubeadm.scripts").iterdir() if file.name.endswith(".sh")]
    assert scripts
    for file in scripts:
        subprocess.run(["sh", "-n", str(file)], check=True)


def test_kubeadm_is_told_that_it_has_no_addons():
    init, cluster, _ = yaml.safe_load_all(config.init_config(PLAIN, NODE))
    assert init["skipPhases"] == ["addon/coredns", "addon/kube-proxy"]
    assert (cluster["dns"], cluster["proxy"]) == ({"disabled": True}, {"disabled": True})


def test_a_patch_adds_to_the_kubelets_flags():
    patch = {"nodeRegistration": {"kubeletExtraArgs": [{"name": "v", "value": "2"}]}}
    text = config.join_config(PLAIN | {"patches": {"join": patch}}, NODE, **SECRETS, certificate_key=None)
    flags = yaml.safe_load(text)["nodeRegistration"]["kubeletExtraArgs"]
    assert [flag["name"] for flag in flags] == ["node-ip", "node-labels", "v"]


def test_flannel_follows_the_mirror_and_its_own_images():
    def images(values):
        pod = pod_template(built_in.tailored(built_in.flannel(MIRRORED, values), values)[-1])["spec"]
        return [container["image"] for container in (*pod["initContainers"], *pod["containers"])]

    assert all(image.startswith("mirror.example.com/k8s/flannel") for image in images({}))
    own = {"image": {"repository": "a.test/f", "tag": "1"}, "cni_image": "a.test/c:2"}
    assert images(own) == ["a.test/c:2", "a.test/f:1", "a.test/f:1"]
    (settings,) = [item["data"] for item in built_in.flannel(PLAIN, {}) if item["kind"] == "ConfigMap"]
    assert json.loads(settings["net-conf.json"])["Network"] == PLAIN["podCidr"]
