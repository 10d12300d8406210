"""The real provider creates, re-plans, changes and destroys our clusters in the sandbox. The tests read the report."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3

from firstup.eks.adoption.description import describe
from firstup.eks.adoption.live import read_live
from tests.conformance import eks_tour, gate_calls, programs, replacement, replies
from tests.conformance.recorder import recording
from tests.conformance.registered import items_of, run
from tests.conformance.terraform import Converter
from tests.conformance.tofu import Tofu

REPORT = "report.json"


def live_through_both():
    converter = Converter(Tofu("schema").schema())
    eks, kubeadm = (
        programs.STACKS["eks"],
        programs.STACKS["kubeadm"].changed(preinstalled=True, ec2={"ami": _register_image()}),
    )
    private = programs.PRIVATE.changed(security_group_rules={"vpn": {"ports": 8443}})
    steps = {
        "eks": (
            [eks, programs.EXTRAS, programs.PRIVATE],
            [eks.changed(encryption=True), programs.EXTRAS.changed(**programs.EKS_CHANGES), private],
        ),
        "kubeadm": ([kubeadm], [kubeadm.changed(**programs.KUBEADM_CHANGES)]),
    }
    items = {name: [_items(some) for some in both] for name, both in steps.items()}
    with ThreadPoolExecutor() as pool:  # Most of the time goes to the provider's own pauses.
        reports = {name: pool.submit(_live_through, name, converter, *both) for name, both in items.items()}
    whole = {name: report.result() for name, report in reports.items()} | {"left": _left()}
    Path(REPORT).write_text(json.dumps(whole, indent=1))


def _left():
    ec2 = boto3.client("ec2")
    return [
        *(vpc["VpcId"] for vpc in ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]),
        *(address["AllocationId"] for address in ec2.describe_addresses()["Addresses"]),
        *(template["LaunchTemplateName"] for template in ec2.describe_launch_templates()["LaunchTemplates"]),
        *(role["RoleName"] for role in boto3.client("iam").list_roles()["Roles"]),
        *(group["logGroupName"] for group in boto3.client("logs").describe_log_groups()["logGroups"]),
        *(one["LoadBalancerName"] for one in boto3.client("elbv2").describe_load_balancers()["LoadBalancers"]),
        *boto3.client("sqs").list_queues().get("QueueUrls", []),
        *(rule["Name"] for rule in boto3.client("events").list_rules()["Rules"]),
        *boto3.client("eks").list_clusters()["clusters"],
    ]


def _register_image():
    """The provider asks for an image's root device, and the sandbox's EC2 lists no image."""
    return boto3.client("ec2").register_image(Name="host", RootDeviceName="/dev/sda1")["ImageId"]


def _items(some_programs):
    items = [item for program in some_programs for item in items_of(program)]
    for item in items:
        if item.kind == "Instance":
            del item.inputs["keyName"]  # With a key, the sandbox would boot a real host.
    return items


def _live_through(name, converter, items, changed_items):
    """A step that fails ends the report with its error."""
    calls, report, started = [], {}, time.monotonic()
    with recording(calls) as endpoint:
        try:
            for step, result in _steps(name, endpoint, converter, items, changed_items):
                report[step] = result
                print(f"{name}: {step} after {time.monotonic() - started:.0f}s", flush=True)
        except AssertionError as error:
            report["error"] = str(error)
    report["actions"] = sorted({call.action for call in calls})
    report["faults"] = sorted({fault for call in calls for fault in replies.faults(call)})
    print(f"{name}: {len(calls)} replies to {len(report['actions'])} actions")
    return report


def _steps(name, endpoint, converter, items, changed_items):
    real = Tofu(name, endpoint)
    real.write(converter.configuration(items, linked=True))
    real.apply()
    deployed = real.state
    made = {f"{each['type']}.{each['name']}" for each in deployed["resources"]}
    yield "created", {address: address in made for address in map(converter.address, items)}
    yield "drift", _differences(real.plan())
    yield "gates", gate_calls.ask(deployed, endpoint)
    real.write(converter.configuration(changed_items, linked=True))
    real.apply("-refresh=false")
    yield "drift after changes", _differences(real.plan())
    if name == "eks":
        yield "adoption", _import_plan(converter, "extras-dev")
        yield "tour", eks_tour.take("extras-dev")
    with ThreadPoolExecutor() as pool:
        verdicts = pool.submit(replacement.verdicts, Tofu(f"{name}-changes"), deployed, items, converter)
        real.apply("-destroy", "-refresh=false")
    yield "destroyed", real.state["resources"] == []
    yield "replacement", verdicts.result()


def _import_plan(converter, cluster):
    """What the real provider would change once it has imported what `firstup adopt` describes."""
    description, left = describe(read_live(cluster, None, None).clusters[0])
    graph, items = run(programs.described("adopted", **description))
    imports = [
        {"to": converter.address(item), "id": one.request.importId}
        for item in items
        for one in graph.resources.values()
        if one.type == item.token and item.label == f"adopted_{one.name}"
    ]
    for item in items:
        item.ignored = [path for path in item.ignored if path != "tagsAll"]
    real = Tofu("adopted")
    real.write(converter.configuration(items, linked=True) | {"import": imports})
    return {"imported": len(imports), "left": left, "changes": _differences(real.plan())}


def _differences(plan):
    return {
        address: {
            key: [(change["before"] or {}).get(key), value]
            for key, value in (change["after"] or {}).items()
            if value != (change["before"] or {}).get(key)
        }
        for address, change in plan.items()
        if change["actions"] != ["no-op"]
    }
