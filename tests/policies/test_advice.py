"""Advice as a user meets it: in the program's language, once for each cause, and in a pipe."""

import json
import subprocess
import sys

import pytest

from firstup_policies import check, graph_of
from firstup_policies.findings import problem_message, problems
from firstup_policies.graph import Resource
from firstup_policies.sources import depends_on
from tests.policies.recording import report_on
from tests.policies.states import export, firstup, racy, save


def placed(file, name="dns"):
    cluster, pool, dns = racy()
    pool |= {"sourcePosition": f"project:///{file}#2"}
    dns |= {"sourcePosition": f"project:///{file}#7", "urn": dns["urn"].removesuffix("dns") + name}
    return export([cluster, pool, dns])


@pytest.mark.parametrize(
    ("file", "line", "code"),
    [
        (
            "__main__.py",
            "    self.general = aws.eks.NodeGroup(",
            "opts=pulumi.ResourceOptions(depends_on=[self.general])",
        ),
        ("index.ts", 'export const general = new aws.eks.NodeGroup("x", {', "{ dependsOn: [general] }"),
        ("main.go", "\tgeneral, err := eks.NewNodeGroup(ctx,", "pulumi.DependsOn([]pulumi.Resource{general})"),
        ("Program.cs", 'var general = new Eks.NodeGroup("x", new()', "new() { DependsOn = { general } }"),
        ("index.ts", "const password = other(", "{ dependsOn: [workers] }"),
    ],
)
def test_the_fix_has_both_places_and_code_with_the_programs_variable(file, line, code, tmp_path, monkeypatch):
    (tmp_path / file).write_text(f"\n{line}\n")
    monkeypatch.chdir(tmp_path)
    [finding] = check(graph_of(placed(file))).findings
    assert finding.fix == (
        f'Add aws:eks:NodeGroup "workers" ({file}:2) to dependsOn of aws:eks:Addon "dns" ({file}:7).'
    )
    assert finding.code == code


def test_the_variable_of_a_loop_does_not_stand_for_all_its_resources(tmp_path, monkeypatch):
    (tmp_path / "loop.py").write_text("    group = aws.eks.NodeGroup(name)\n")
    monkeypatch.chdir(tmp_path)
    here = {"sourcePosition": "project:///loop.py#1"}
    token = "aws:eks/nodeGroup:NodeGroup"
    place, *needs = (Resource(f"urn:pulumi:dev::shop::{token}::{name}", token, here) for name in ("c", "a-1", "a-2"))
    assert depends_on(place, needs, "") == "opts=pulumi.ResourceOptions(depends_on=[a_1, a_2])"


def test_without_positions_the_runtime_chooses_the_language():
    graph = graph_of(export(racy()))
    codes = [check(graph, runtime=runtime).findings[0].code for runtime in ("yaml", "")]
    assert codes == ['options: {dependsOn: ["${workers}"]}', ""]


def test_one_cause_is_one_message():
    program = 'c = kapsule("k"); kapsule_pool("w", c); p = provider_for(c)\n'
    program += '[k8s.core.v1.Secret(f"s{n}", opts=after(provider=p)) for n in range(7)]'
    [problem] = problems(report_on(program).findings)
    assert 'kubernetes:core/v1:Secret "s4", 2 more. Fix: ' in problem_message(problem)


def test_github_annotations_keep_names_as_text(tmp_path):
    file = save(tmp_path / "stack.json", placed("a,b.ts", "50%\n::error::##[x]"))
    result = firstup("check", file, "--format=github", "--project-folder=infra")
    first, *rest = result.stdout.splitlines()
    assert first.startswith("::error file=infra/a%2Cb.ts,line=7,title=addon-before-nodes::")
    assert '"50%25\\n::error::## [x]"' in first
    assert (result.exit_code, [line.split()[0] for line in rest]) == (1, ["Saw", "Checked"])


def test_a_closed_pipe_and_little_memory_leave_the_verdict():
    script = f"ulimit -v 250000; exec {sys.executable} -m firstup check -"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["sh", "-c", script], **pipes) as process:
        process.stdout.close()
        process.stdin.write(json.dumps(export(racy())).encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
