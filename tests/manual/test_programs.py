"""The manual's programs and pieces of config."""

import pytest
import yaml

import firstup
from tests.components.conftest import aws_on_path  # noqa: F401
from tests.support.api_server import ApiServer
from tests.support.manual import PAGES, code_blocks, sections
from tests.support.mocked import _Cloud, register
from tests.support.mocked_hosts import Answers
from tests.support.mocked_scaleway import Clouds
from tests.support.sandbox import REPOSITORY

GATES, STACKS, VPC = (f"docs/guides/{name}.md" for name in ("gates", "several-stacks", "existing-vpc"))
# Generated pages, whose generators' tests run them, and the page whose programs need an engine.
ELSEWHERE = {"docs/guides/automation.md", *(f"docs/reference/{name}.md" for name in ("api", "config", "rules"))}
WORKFLOW = "docs/guides/ci.md"
# What the shorter examples take as given.
GIVEN = """
import pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s, firstup, types

first, second = (aws.ec2.Eip(name) for name in ("first", "second"))
balancer = aws.lb.LoadBalancer("balancer")
address, record = first.public_ip, second
database = types.SimpleNamespace(address=pulumi.Output.from_input("db.example.com"))
"""
CHECK, _ = sections(GATES, "python")["Write a gate of your own"]


def kubeconfig():
    server = ApiServer(None)
    server.url = "https://api.example.test"
    return server.kubeconfig()


class OtherStacks(_Cloud):
    """Answers a StackReference with `outputs`."""

    def __init__(self, outputs):
        super().__init__("aws")
        self.outputs = outputs

    def new_resource(self, args):
        if args.typ == "pulumi:pulumi:StackReference":
            return args.name, {"outputs": self.outputs}
        return super().new_resource(args)


def cloud_for(page, code):
    if "Kapsule" in code:
        return Clouds()
    return Answers() if "Kubeadm" in code or page.endswith("dns.md") else None


def run(code, cloud=None):
    config = {"test:kubeconfig": kubeconfig(), "test:vpcId": "vpc-1", "test:natGatewayId": "nat-1"}
    return register(lambda: exec(code if "import firstup" in code else GIVEN + code, {}), config=config, cloud=cloud)


def blocks(language, *left_out):
    return [
        pytest.param(page, code, id=page)
        for page in PAGES
        for code in code_blocks(page, language)
        if not {page, code} & {*ELSEWHERE, *left_out}
    ]


@pytest.mark.parametrize(("page", "code"), blocks("python", STACKS, CHECK))
def test_a_program_registers_its_gates(page, code, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "examples/custom-gate")
    assert run(code, cloud_for(page, code)).all("Gate")


def test_the_check_is_the_examples_own():
    assert (REPOSITORY / "examples/custom-gate/checks.py").read_text() == CHECK


def test_nodes_in_the_programs_own_subnets_wait_for_the_route():
    (code,) = sections(VPC, "python")["Use a VPC that the same program creates"]
    links = (f"RouteTableAssociation:eu-west-1{zone}" for zone in "ab")
    assert run(code).waits("NodeGroup:shop-system", "Route:internet", *links)


def test_each_of_several_stacks_uses_the_outputs_of_the_one_before():
    network, cluster, app = code_blocks(STACKS, "python")
    assert len(run(network).all("Subnet")) == 4

    subnets = {"subnet_ids": ["subnet-0a", "subnet-1b"], "public_subnet_ids": ["subnet-2c", "subnet-3d"]}
    graph = run(cluster, OtherStacks(subnets))
    assert graph["NodeGroup:shop-system"].inputs["subnetIds"] == subnets["subnet_ids"]
    assert not graph.all("Vpc")

    assert run(app, OtherStacks({"kubeconfig": kubeconfig()})).waits("Namespace:web", "shop-api", "shop-nodes")


@pytest.mark.parametrize(("page", "text"), blocks("yaml", WORKFLOW))
def test_a_piece_of_config_is_valid(page, text, tmp_path):
    (tmp_path / "issuers").mkdir()
    (tmp_path / "issuers/a.yaml").write_text(
        "{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: a}}"
    )
    piece = yaml.safe_load(text)
    if "config" in piece:
        assert register(firstup.cluster_from_config, config=piece["config"]).all("Gate")
        return
    kind = firstup.KapsuleClusterArgs if page.endswith("kapsule.md") else firstup.EksClusterArgs
    has_other_nodes = piece.keys() & {"fargate_profiles", "auto_mode"}
    base = {"version": "1.34"} | ({} if has_other_nodes else {"node_pools": {"a": {}}})
    assert kind(**base | piece).model_fields_set >= piece.keys()
