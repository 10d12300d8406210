"""The generated pages of the reference."""

import re
from datetime import timedelta

import pytest

import firstup
from firstup import automation, timeline
from firstup.dns.gates.name import NAME_TIMEOUT
from firstup.dns.manual import Manual
from firstup.gates.api import DEPLOYER_PERMISSIONS
from firstup.gates.resource import DEFAULT_TIMEOUT
from firstup.kapsule.control_plane_args import DEFAULT_RANGES
from firstup.kubeadm import bootstrap, containerd, instance_types
from tests.support.sandbox import REPOSITORY
from tools.public import field_notes, public_args
from tools.reference.api import api_reference
from tools.reference.config import config_reference

PAGES = {name: (REPOSITORY / "docs/reference" / name).read_text() for name in ("config.md", "api.md")}
KUBEADM = firstup.KubeadmClusterArgs(version="1.34.3", node_pools={"workers": {}})


def minutes(duration):
    return f"{duration // timedelta(minutes=1)} minutes"


def anchors(page):
    """As Python-Markdown makes them. For such plain headings, git hosts make the same."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("page", "generate"), [("config.md", config_reference), ("api.md", api_reference)])
def test_a_page_is_current(page, generate):
    assert PAGES[page] == generate(), "run `make docs`"


@pytest.mark.parametrize("cls", public_args())
def test_every_key_has_a_description_that_fits_a_table(cls):
    notes = field_notes(cls)
    assert [key for key in cls.model_fields if not re.fullmatch(r"[A-Z]\S*( [^ |]+){2,}\.", notes.get(key, ""))] == []


@pytest.mark.parametrize(
    ("cls", "key", "default"),
    [
        (firstup.EksClusterArgs, "gate_timeout", minutes(DEFAULT_TIMEOUT)),
        (firstup.KubeadmClusterArgs, "gate_timeout", f"{minutes(DEFAULT_TIMEOUT)} for most gates"),
        (firstup.KubeadmClusterArgs, "gate_timeout", f"{minutes(NAME_TIMEOUT)} for a DNS name"),
        (firstup.KubeadmClusterArgs, "gate_timeout", f"{minutes(bootstrap._NODE_TIMEOUT)} for setting up"),
        (firstup.DnsZoneArgs, "timeout", minutes(NAME_TIMEOUT)),
        (firstup.DnsZoneArgs, "timeout", f"{Manual.default_timeout / timedelta(hours=1):g} hour"),
        (firstup.AwsNetworkArgs, "zone_count", f"otherwise {firstup.AwsNetworkArgs().size}."),
        (firstup.EksNodePoolArgs, "size", f"otherwise {firstup.EksNodePoolArgs().desired} "),
        (firstup.KubeadmPoolArgs, "size", f"{len(KUBEADM.host_names('controllers'))} for the controllers"),
        (firstup.KubeadmPoolArgs, "size", f"{len(KUBEADM.host_names('workers'))} for a pool"),
        *((firstup.KapsuleClusterArgs, key, cidr) for key, cidr in DEFAULT_RANGES.items()),
        *((firstup.BastionArgs, "instance_type", kind) for kind in instance_types.BASTION_TYPES.values()),
        *((firstup.KubeadmPoolArgs, "instance_type", kind) for kind in instance_types.NODE_TYPES.values()),
        (firstup.KubeadmClusterArgs, "containerd_version", containerd.DEFAULT_VERSION),
        *((firstup.ExistingClusterArgs, "permissions", one) for one in DEPLOYER_PERMISSIONS),
    ],
)
def test_a_default_that_a_description_states_is_the_real_one(cls, key, default):
    assert default in field_notes(cls)[key]


@pytest.mark.parametrize("page", PAGES)
def test_anchors_are_unique_and_every_link_to_one_resolves(page):
    assert len(set(anchors(page))) == len(anchors(page))
    known = {name: anchors(name) for name in PAGES}
    links = re.findall(r"\]\(([\w.]*)#([^)]*)\)", PAGES[page])
    assert links
    assert [(target, anchor) for target, anchor in links if anchor not in known[target or page]] == []


@pytest.mark.parametrize(("module", "prefix"), [(firstup, ""), (automation, "automation."), (timeline, "timeline.")])
def test_the_api_reference_has_every_public_name(module, prefix):
    wanted = {name: f"`{name}`" if name.endswith("Dict") else f"### {prefix}{name}\n" for name in module.__all__}
    assert [name for name, text in wanted.items() if text not in PAGES["api.md"]] == []
