"""Programs and exports that were written without this pack in mind. They are kept outside the project."""

import json

import pytest

from firstup_policies import check, graph_of, read_json
from tests.policies.advised import edges_of
from tests.policies.engine_runs import preview_each
from tests.policies.recording import VIEWS, brief, name_in, report_on
from tests.support.cloud_delays import with_delays
from tests.support.sandbox import REPOSITORY, SHARED_CASES

EXPORTS = SHARED_CASES.parent / "exports"
pytestmark = pytest.mark.skipif(not SHARED_CASES.is_dir(), reason="../shared is not there")
FOLDERS = [folder for folder in (SHARED_CASES, SHARED_CASES.parent / "faults" / "pack") if folder.is_dir()]
EXPECTED = {case: race for one in FOLDERS for case, race in json.loads((one / "expected.json").read_text()).items()}
# What no graph can show gets a notice, which names this.
UNSEEN = {"provider_from_reread_cluster": '"pool"', "unrendered_chart_beside_nodes": '"aws-load-balancer-controller"'}
EXPECTED = {case: race for case, race in EXPECTED.items() if case not in UNSEEN}
if "chart_beside_coredns" in EXPECTED:
    EXPECTED["chart_beside_coredns"]["rule"] = "pod-before-dns"
GCP_PLUGIN = '{"resource": true, "name": "gcp"}'
FORMS = [(case, ordered) for case, race in EXPECTED.items() for ordered in ([False, True] if race else [False])]


def program_of(case, ordered):
    common = (SHARED_CASES / "common.py").read_text().replace('pulumi.Config().get_bool("ordered")', str(ordered))
    [file] = [file for folder in FOLDERS if (file := folder / f"{case}.py").exists()]
    lines = file.read_text().splitlines()
    return "\n".join([common, *(line for line in lines if not line.startswith("from common import"))])


def assert_as_expected(case, ordered, findings):
    """`findings` holds each one's rule, level, URN and message."""
    race = None if ordered else EXPECTED[case]
    if race is None:
        assert findings == [], case
        return
    (message,) = [
        m for *key, urn, m in findings if [*key, name_in(urn)] == [race["rule"], race["level"], race["subject"]]
    ]
    assert race["needs"] is None or f'"{race["needs"]}"' in message.partition("Fix:")[0], case


@pytest.mark.parametrize(("case", "ordered"), FORMS)
def test_a_case_gives_what_is_expected_in_every_view(case, ordered):
    for view in VIEWS:
        report = report_on(program_of(case, ordered), view)
        assert_as_expected(case, ordered, [(f.rule, f.level, f.urn, f.message) for f in report.findings])
        assert report.notices == []


@pytest.mark.parametrize(("case", "named"), UNSEEN.items())
def test_a_race_that_no_graph_shows_gets_a_notice(case, named):
    report = check(graph_of(read_json(FOLDERS[1] / "graphs" / f"{case}.racy.json")))
    assert (report.findings, [named in notice.message for notice in report.notices]) == ([], [True])


def advised(case, *, with_gates=False):
    """The racy program with the advised edges. None if the advice is more than to add edges."""
    program = program_of(case, False)
    findings = report_on(program, "first").findings
    if not all(finding.fix.startswith("Add ") and finding.needs for finding in findings):
        return None
    imports = f"import sys; sys.path.append({str(REPOSITORY)!r})\nfrom tests.policies.advised import follow"
    return f"{imports}\nfollow({edges_of(findings)!r}, with_gates={with_gates})\n{program}"


CANNOT_COME_UP = {
    "gke_chart_beside_pool": "the sandbox has no GKE",
    "init_before_record": "its subnets do not exist, and the sandbox runs no `command` resource",
    "parallel_joins": "its subnets do not exist, and the sandbox runs no `command` resource",
    "ingress_beside_controller": "its controller has no IAM role, so the Ingress never gets an address",
}
# The real charts of Karpenter and of the load balancer controller refuse to install without one too.
WITH_A_CLUSTER_NAME = (
    'chart=args.pop("chart", name),',
    'chart=args.pop("chart", name), '
    'values={"clusterName": "main", "settings": {"clusterName": "main"}, **args.pop("values", {})},',
)
RACY = [case for case, race in EXPECTED.items() if race]


@pytest.mark.parametrize("case", RACY)
def test_the_advised_edges_leave_no_finding(case):
    assert report_on(advised(case) or program_of(case, True), "first").findings == []


@pytest.mark.engine
@pytest.mark.release
@pytest.mark.parametrize("case", RACY)
def test_the_advised_edges_bring_the_program_up_clean(case, sandbox):
    if case in CANNOT_COME_UP:
        pytest.skip(CANNOT_COME_UP[case])
    sandbox.project((advised(case, with_gates=True) or program_of(case, True)).replace(*WITH_A_CLUSTER_NAME))
    flags = "--yes --skip-preview"
    # On the fast clock, a grant would work before a provider has started.
    env = with_delays(sandbox, ACCESS_TAKES_EFFECT=2000) if case == "access_not_granted" else None
    script = f"pulumi stack init dev; pulumi up {flags}; pulumi destroy {flags}"
    run = sandbox.shell(script, speed=200, seed=1, env=env)
    assert (run.status, run.hazards) == (0, []), run.output


@pytest.mark.engine
@pytest.mark.conformance
def test_every_case_gives_what_is_expected_in_a_first_preview(sandbox):
    folders = [f"{case}-{ordered}".lower() for case, ordered in FORMS]
    for folder, form in zip(folders, FORMS, strict=True):
        sandbox.write(f"{folder}/Pulumi.yaml", f"name: {folder}\nruntime: python\n")
        sandbox.write(f"{folder}/__main__.py", program_of(*form))
        # One case names types of gcp without its SDK. This gives it an inert plugin.
        sandbox.write(f"{folder}/sdks/lib/python3/site-packages/gcp/pulumi-plugin.json", GCP_PLUGIN)
    run = sandbox.call(preview_each, folders, str(REPOSITORY / "policies"))
    assert run.status == 0, run.output
    for folder, (case, ordered) in zip(folders, FORMS, strict=True):
        result = json.loads((sandbox.folder / folder / "result.json").read_text())
        assert_as_expected(case, ordered, result["violations"])
        blocks = not ordered and (EXPECTED[case] or {}).get("level") == "mandatory"
        assert (result["status"] != 0) == blocks, result["output"]


def findings_in(name):
    return brief(check(graph_of(read_json(EXPORTS / f"{name}.json"))).findings)


def test_real_exports():
    stacks = [f"example-storage-classes-{number}" for number in (1, 2)]
    assert findings_in("two-clusters") == [f"addon-before-nodes {name}-coredns -> {name}" for name in stacks]
    assert findings_in("one-cluster") == findings_in("fargate") == []
    # No edge at all leads to the attachments of the three node roles.
    assert [finding.split()[:2] for finding in findings_in("managed-groups")] == [
        ["role-used-before-policy", f"example-managed-ng{number}"] for number in range(5)
    ]
