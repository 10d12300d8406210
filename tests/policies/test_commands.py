"""`firstup check`, `explain`, `why` and `policy-path`: config, baseline and what is printed."""

import json
from pathlib import Path

import pytest

from firstup_policies.rules import RULES
from tests.policies.recording import export_of, report_on
from tests.policies.states import export, firstup, racy, save, state

RULE = "addon-before-nodes"
CLUSTER, POOL, DNS = racy()
OTHER = state("metrics", DNS["type"], after=[CLUSTER], inputs={"clusterName": "shop", "addonName": "metrics-server"})


@pytest.fixture
def check(tmp_path):
    def run(states, *options, config=None):
        settings = [] if config is None else ["--config", save(tmp_path / "policy.json", config)]
        return firstup("check", save(tmp_path / "stack.json", export(states)), *settings, *options)

    return run


def exempting(*resources):
    return {
        RULE: {"exemptions": [{"resource": resource, "reason": "nodes come from Spot.io"} for resource in resources]}
    }


@pytest.mark.parametrize(
    ("config", "levels"),
    [
        ({}, ["mandatory"]),
        ({RULE: "advisory"}, ["advisory"]),
        ({RULE: {"enforcementLevel": "disabled"}}, []),
        ({"all": "advisory"}, ["advisory"]),
        ({RULE: "mandatory", "all": "disabled"}, ["mandatory"]),
        *((exempting(name), []) for name in ("dns", "d*", DNS["urn"], "*:Addon::dns")),
    ],
)
def test_config_sets_levels_and_exempts(check, config, levels):
    result = check(racy(), "--format=json", config=config)
    report = json.loads(result.stdout)
    assert [finding["level"] for finding in report["findings"]] == levels
    assert report["notices"] == []
    assert result.exit_code == ("mandatory" in levels)


def test_an_exemption_that_matches_nothing_gets_a_notice(check):
    result = check([*racy(), OTHER], config=exempting("dns", "metric"))
    assert result.exit_code == 1
    assert 'The exemption for "metric" matches nothing' in result.stdout
    assert "1 exempt" in result.stdout


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"addon-before-node": "advisory"}, f'Did you mean "{RULE}"?'),
        ({RULE: "warn"}, "must be"),
        ({RULE: {"exemption": []}}, 'Did you mean "exemptions"?'),
        ({RULE: {"exemptions": [{"resource": "dns"}]}}, "has no reason"),
        ({RULE: {"exemptions": [{"resource": "dns", "reason": " "}]}}, "has no reason"),
        ({"baseline": {"version": 2, "findings": []}}, "version 1 only"),
        ({"baseline": {"version": 1, "findings": ["x"]}}, "needs a rule"),
        ([], "a JSON object"),
    ],
)
def test_a_bad_config_is_refused(check, config, cause):
    result = check(racy(), config=config)
    assert result.exit_code == 2
    assert "policy.json: " in result.stderr
    assert cause in result.stderr


def test_a_baseline_lets_only_new_findings_fail_on_any_stack(check, tmp_path):
    file = save(tmp_path / "ci.json", {"expiring-token": "disabled"})
    assert check(racy(), "--write-baseline", file).exit_code == 0
    entry = {"rule": RULE, "resource": "aws:eks/addon:Addon::dns", "needs": ["aws:eks/nodeGroup:NodeGroup::workers"]}
    assert json.loads(file.read_text()) == {
        "expiring-token": "disabled",
        "baseline": {"version": 1, "findings": [entry]},
    }
    in_prod = json.loads(json.dumps(racy()).replace("urn:pulumi:dev", "urn:pulumi:prod"))
    for option in ("--config", "--baseline"):
        assert check(in_prod, option, file).exit_code == 0
        grown = check([*racy(), OTHER], option, file, "--format=json")
        assert [finding["urn"] for finding in json.loads(grown.stdout)["findings"]] == [OTHER["urn"]]
    assert "no longer occur" in check([CLUSTER, POOL], "--config", file).stdout


def test_a_baseline_never_overwrites_another_file(check, tmp_path):
    assert check(racy(), "--write-baseline", tmp_path / "stack.json").exit_code == 2
    assert json.loads((tmp_path / "stack.json").read_text()) == export(racy())


def test_objects_that_lack_one_edge_are_one_problem_on_their_provider():
    program = 'c = kapsule("k"); kapsule_pool("w", c); p = provider_for(c)\n'
    program += '[k8s.core.v1.Secret(f"s{n}", opts=after(provider=p)) for n in range(40)]'
    text = firstup("check", "-", stdin=json.dumps(export_of(program))).stdout
    assert text.count("Fix:") == 1
    assert 'Add scaleway:kubernetes:Pool "w" to dependsOn of kubernetes provider "k-api".' in text
    assert "1 problem (40 mandatory" in text


def test_the_fix_is_not_on_a_provider_that_the_pool_waits_for():
    program = 'c = eks("c"); on = after(provider=provider_for(c)); deployment("a", on); deployment("b", on)\n'
    findings = report_on(program + 'node_group("w", c, after(k8s.core.v1.Secret("s", opts=on)))').findings
    assert [finding.fix_on for finding in findings] == [finding.urn for finding in findings] != []


def test_the_fix_is_not_on_the_provider_of_a_cni_that_the_pool_needs():
    program = 'c = eks("c", bootstrap_self_managed_addons=False); node_group("w", c)\n'
    program += 'on = after(provider=provider_for(c)); release("cilium", on); deployment("a", on); deployment("b", on)'
    findings = report_on(program).findings
    assert [finding.fix_on for finding in findings] == [finding.urn for finding in findings] != []


def test_inside_a_packaged_component_the_fix_is_the_callers():
    program = 'inside = after(parent=ResourceGroup("shop", token="eks:index:Cluster")); c = eks("shop-c", inside)\n'
    (finding,) = report_on(
        program + 'addon("coredns", c, inside, "shop-dns"); node_group("shop-w", c, inside)'
    ).findings
    assert finding.fix.startswith('Set corednsAddonOptions.enabled to false on eks:index:Cluster "shop"')
    program = 'c = eks("c"); node_group("w", c); app = ResourceGroup("app", token="kubernetes:helm.sh/v4:Chart")\n'
    (finding,) = report_on(program + 'deployment("web", after(parent=app, provider=provider_for(c)))').findings
    assert finding.fix == 'Add aws:eks:NodeGroup "w" to dependsOn of kubernetes:helm.sh/v4:Chart "app".'


def test_the_source_line_is_the_nearest_in_the_users_code(check):
    component = state("group", custom=False, sourcePosition="project:///infra/my%20cluster.ts#12,3")
    dns = DNS | {"parent": component["urn"], "sourcePosition": "project:///node_modules/x/index.js#9"}
    states = [CLUSTER, POOL, component, dns]
    assert 'aws:eks:Addon "dns" (infra/my cluster.ts:12)' in check(states).stdout
    (run,) = json.loads(check(states, "--format=sarif", "--project-folder=deploy").stdout)["runs"]
    (result,) = run["results"]
    location = result["locations"][0]["physicalLocation"]
    assert location == {"artifactLocation": {"uri": "deploy/infra/my%20cluster.ts"}, "region": {"startLine": 12}}
    assert (run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["level"]) == (RULE, "error")


def test_names_stay_text(check):
    states = [CLUSTER, POOL, DNS | {"urn": DNS["urn"] + "\x1b[2J\n::error::[x](y){0}\ud800"}]
    assert 'aws:eks:Addon "dns\\x1b[2J\\n::error::[x](y){0}\\ud800"' in check(states).stdout
    message = json.loads(check(states, "--format=sarif").stdout)["runs"][0]["results"][0]["message"]["text"]
    assert "\\[x\\](y){{0}}" in message


def test_explain():
    assert [line.split()[0] for line in firstup("explain").stdout.splitlines()] == list(RULES)
    assert RULES[RULE].example.fix in firstup("explain", RULE).stdout
    assert firstup("explain", "nope").exit_code == 2


def test_why():
    program = 'c = eks("c"); node_group("c", c); k8s.core.v1.Secret("s", opts=after(provider=provider_for(c)))'

    def why(*names):
        return firstup("why", "-", *names, stdin=json.dumps(export_of(program)))

    ordered = why("Cluster::c", "s")
    assert ordered.exit_code == 0
    assert ordered.stdout.splitlines() == [
        'kubernetes:core/v1:Secret "s" is created after aws:eks:Cluster "c", and deleted before it:',
        '  kubernetes:core/v1:Secret "s"',
        '  -> uses kubernetes provider "c-api"',
        '  -> takes kubeconfig from aws:eks:Cluster "c"',
    ]
    unordered = why("NodeGroup::c", "s")
    assert (unordered.exit_code, unordered.stdout[:14]) == (1, "No path orders")
    assert "Give one of: Cluster::c, NodeGroup::c" in why("c", "s").stderr
    assert 'Did you mean "c-api"?' in why("c-apy", "s").stderr


def test_policy_path():
    folder = Path(firstup("policy-path").stdout.strip())
    assert {"PulumiPolicy.yaml", "__main__.py", "requirements.txt"} <= {path.name for path in folder.iterdir()}
