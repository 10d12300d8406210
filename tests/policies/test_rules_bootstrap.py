"""Rules about kubeadm and about firstup's gates."""

import pytest

from tests.policies.recording import expect, report_on

API = """
a, b, c = machine("a"), machine("b"), machine("c")
lb = aws.{lb}.LoadBalancer("lb")
group = aws.{lb}.TargetGroup("group", port=6443)
forward = [{{"type": "forward", "target_group_arn": group.arn}}]
listener = aws.{lb}.Listener("listener", load_balancer_arn=lb.arn, port=6443, default_actions=forward)
aws.{lb}.Listener("https", load_balancer_arn=lb.arn, port=443, default_actions=[{{"type": "fixed-response"}}])
ta, tb, tc = (
    aws.{lb}.TargetGroupAttachment("t" + m._name, target_group_arn=group.arn, target_id=m.id) for m in (a, b, c)
)
zone = aws.route53.Zone("zone", name="shop.test")
record = aws.route53.Record("record", zone_id=zone.zone_id, name="k8s", type="CNAME", records=[lb.dns_name])
aws.route53.Record("note", zone_id=zone.zone_id, name="k8s", type="TXT", records=["hello"])
INIT = "sudo kubeadm init \\\\\\n --control-plane-endpoint=K8s.shop.test:6443"
JOIN = "kubeadm join k8s.shop.test:6443 --token abcdef.0123456789abcdef"
ready = lambda *more: after(listener, ta, record, *more)
"""
TWIN, API = API.format(lb="alb"), API.format(lb="lb")
INITED = API + 'init = ssh("init", a, %s, ready())\n'
SHOP = 'c = eks("shop"); w = node_group("w", c); k = kubeconfig_of(c)\n'
NAME = 'record = aws.route53.Record("record", zone_id="Z", name="k8s.shop.test", type="A", records=["10.0.0.1"])\n'
NAME_GATE = 'Gate("name", kind="name", condition={"name": "k8s.shop.test", "resolver": True}, opts=%s)\n'
BY_NAME = 'Gate("api", kind="api", condition={}, access={"kubeconfig": "server: https://k8s.shop.test:6443"})\n'

QUIET = {
    "its own target is enough": INITED % "INIT",
    "IP endpoint": API + 'ssh("init", a, "kubeadm init --control-plane-endpoint 10.0.0.9:6443")',
    "a name made by hand": API + 'ssh("init", a, "kubeadm init --control-plane-endpoint k8s.other.test")',
    "retries": API + 'ssh("init", a, f"until {INIT}; do sleep 5; done")',
    "waits for the name": API + 'ssh("init", a, f"while ! nc -z k8s.shop.test 6443; do sleep 5; done; {INIT}")',
    "pinned name": API + 'ssh("init", a, f"echo 127.0.0.1 k8s.shop.test >> /etc/hosts\\n{INIT}")',
    "only mentioned": API + 'ssh("x", a, f"# {JOIN}\\necho {JOIN} > /root/join; kubeadm config images pull")',
    "user data": API + 'machine("d", user_data=INIT)',
    "config written first": API + 'ssh("init", a, "./up", ready(ssh("write", a, lb.dns_name.apply("echo {}".format))))',
    "workers at once": INITED % "INIT" + 'ssh("jb", b, JOIN, after(init)); ssh("jc", c, JOIN, after(init))',
    "external etcd": INITED % 'INIT + " --config - <<E\\netcd:\\n  external:\\n    endpoints: []\\nE"'
    + '[ssh(f"j{n}", m, JOIN + " --control-plane", after(init)) for n, m in enumerate((b, c))]',
    "two clusters": '[ssh(n, machine("m" + n), f"kubeadm join {n}.test:6443 --control-plane") for n in "xy"]',
    "a gate of a later release": SHOP + 'Gate("g", kind="moon", condition=[1], access={"kubeconfig": k})',
    "API gate before nodes": SHOP + 'firstup.ApiGate("g", kubeconfig=k)',
    "a workload made elsewhere": SHOP + 'firstup.WorkloadGate("g", workload="x", kubeconfig=k, opts=after(w))',
}  # fmt: skip

RACY = {
    "nothing": (API + 'ssh("init", a, INIT)', "bootstrap-before-endpoint init -> listener -> record -> ta"),
    "twin tokens": (TWIN + 'ssh("init", a, INIT, after(record))', "bootstrap-before-endpoint init -> listener -> ta"),
    "another machine's target": (API + 'ssh("init", b, INIT, ready())', "bootstrap-before-endpoint init -> tb"),
    "a loop that waits for something else": (
        API + 'ssh("init", a, f"until test -f /ok; do sleep 1; done; {INIT}", after(listener, ta))',
        "bootstrap-before-endpoint init -> record",
    ),
    "endpoint in the environment": (
        API + 'ssh("init", a, "kubeadm init --control-plane-endpoint $E", after(listener, ta), '
        'environment={"E": "k8s.shop.test"})',
        "bootstrap-before-endpoint init -> record",
    ),
    "endpoint in a config": (
        API + 'ssh("init", a, "kubeadm init --config -", after(listener, ta), '
        'stdin="controlPlaneEndpoint: k8s.shop.test")',
        "bootstrap-before-endpoint init -> record",
    ),
    "the balancer's own name": (
        API + 'ssh("init", a, lb.dns_name.apply("kubeadm init --control-plane-endpoint {}".format), after(ta))',
        "bootstrap-before-endpoint init -> listener",
    ),
    "three joins": (
        INITED % "INIT" + '[ssh(f"j{n}", machine(f"m{n}"), JOIN + " --control-plane", after(init)) for n in range(3)]',
        "parallel-control-plane-joins j1 -> j0",
        "parallel-control-plane-joins j2 -> j0 -> j1",
    ),
    "gate after the wrong pool": (
        SHOP + 'node_group("db", c, labels={"tier": "db"})\n'
        'firstup.NodesGate("g", kubeconfig=k, labels={"tier": "db"}, opts=after(w))',
        "gate-before-subject g -> db",
    ),
    "gate beside its add-on": (
        SHOP + 'addon("aws-ebs-csi-driver", c, after(w), label="ebs")\n'
        'firstup.WorkloadGate("g", workload="ebs-csi-controller", namespace="kube-system", kubeconfig=k, '
        'opts=after(w))',
        "gate-before-subject g -> ebs",
    ),
    "the gate is blamed, and not what trusts it": (
        'c = kapsule("k"); kapsule_pool("w", c); g = firstup.ApiGate("g", kubeconfig=kubeconfig_of(c))\n'
        'k8s.core.v1.Namespace("n", opts=after(provider=provider_for(c, after(g))))',
        "gate-before-subject g -> w",
    ),
    "CRD gate beside its chart": (
        SHOP + 'release("keda", after(w, provider=provider_for(c)))\n'
        'firstup.CrdGate("g", crd="scaledobjects.keda.sh", kubeconfig=k)',
        "gate-before-subject g -> keda",
    ),
    "webhook gate beside its chart": (
        SHOP + 'release("alb", after(w, provider=provider_for(c)), "aws-load-balancer-controller")\n'
        'firstup.WebhookGate("g", sample={"apiVersion": "v1", "kind": "Service"}, kubeconfig=k)',
        "gate-before-subject g -> alb",
    ),
    "condition gate beside its object": (
        SHOP + 'custom("db", "shop.test/v1", "Db", after(provider=provider_for(c)), metadata={"name": "db"})\n'
        'firstup.ConditionGate("g", condition={"api_version": "shop.test/v1", "kind": "Db", "name": "db"}, '
        'kubeconfig=k)',
        "gate-before-subject g -> db",
    ),
    "field gate beside its object": (
        SHOP + 'custom("db", "shop.test/v1", "Db", after(provider=provider_for(c)), metadata={"name": "db"})\n'
        'firstup.FieldGate("g", field={"api_version": "shop.test/v1", "kind": "Db", "name": "db", "path": "status"}, '
        'kubeconfig=k)',
        "gate-before-subject g -> db",
    ),
    "name gate beside its record": (NAME + NAME_GATE % "None", "gate-before-subject name -> record"),
}  # fmt: skip


@pytest.mark.parametrize("name", QUIET)
def test_a_correct_program_draws_nothing(name):
    expect(QUIET[name])


@pytest.mark.parametrize("name", RACY)
def test_a_race_is_found(name):
    expect(*RACY[name])


def test_a_gate_that_calls_a_name_follows_the_gate_on_it_or_else_its_record():
    readable = ["first", "later"]
    expect(NAME + BY_NAME, "gate-before-subject api -> record", views=readable)
    expect(NAME + NAME_GATE % "after(record)" + BY_NAME, "gate-before-subject api -> name", views=readable)


def test_joins_that_cannot_be_read_give_a_notice():
    program = INITED % "INIT" + '[ssh(f"j{n}", m, init.stdout, after(init)) for n, m in enumerate((b, c))]'
    report = report_on(program, "first")
    assert report.findings == []
    assert [notice.rule for notice in report.notices] == ["parallel-control-plane-joins"]


def test_an_object_must_not_look_up_a_name_before_the_gate_on_it():
    program = NAME + "g = " + NAME_GATE % "after(record)"
    program += 'p = k8s.Provider("p", kubeconfig="server: https://k8s.shop.test", opts=after(%s))\n'
    program += 'k8s.core.v1.Secret("s", opts=after(provider=p))'
    expect(program % "record", "gate-before-subject s -> name")
    expect(program % "g")
