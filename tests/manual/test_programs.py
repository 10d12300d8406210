"""The manual's programs and pieces of config."""

import pytest
import yaml

import firstup
from tests.components.conftest import aws_on_path  # noqa: F401
from tests.support.api_server import ApiServer
from tests.support.manual import PAGES, code_blocks
from tests.support.mocked import register
from tests.support.mocked_hosts import Answers
from tests.support.mocked_scaleway import Clouds

CLOUDS = {
    **dict.fromkeys(["README.md", "docs/addons.md", "docs/day-two.md", "docs/eks.md", "docs/gates.md"]),
    "docs/dns.md": Answers,
    "docs/kapsule.md": Clouds,
    "docs/kubeadm.md": Answers,
}
# What the shorter examples take as given.
GIVEN = """
import pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s, firstup

first, second = (aws.ec2.Eip(name) for name in ("first", "second"))
balancer = aws.lb.LoadBalancer("balancer")
address, after_the_record = first.public_ip, pulumi.ResourceOptions()
"""


def blocks(language):
    return [pytest.param(page, code, id=page) for page in CLOUDS for code in code_blocks(page, language)]


def test_every_page_with_python_in_it_is_run():
    run_elsewhere = {"docs/automation.md", "docs/rules.md"}
    assert {page for page in PAGES if code_blocks(page, "python")} - run_elsewhere <= CLOUDS.keys()


@pytest.mark.parametrize(("page", "code"), blocks("python"))
def test_a_program_registers_its_gates(page, code):
    server = ApiServer(None)
    server.url = "https://api.example.test"
    program = code if "import firstup" in code else GIVEN + code
    cloud = CLOUDS[page] and CLOUDS[page]()
    graph = register(lambda: exec(program, {}), config={"test:kubeconfig": server.kubeconfig()}, cloud=cloud)
    assert graph.all("Gate")


@pytest.mark.parametrize(("page", "text"), blocks("yaml"))
def test_a_piece_of_config_is_valid(page, text, tmp_path):
    (tmp_path / "issuers").mkdir()
    (tmp_path / "issuers/a.yaml").write_text(
        "{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: a}}"
    )
    piece = yaml.safe_load(text)
    assert firstup.EksClusterArgs(version="1.34", node_pools={"a": {}}, **piece).model_fields_set >= piece.keys()
