"""The real AWS provider validates every resource and lookup of every program."""

import pytest

from firstup._pulumi.secret_tags import COPIED_TO_INPUTS, COPIED_TO_OUTPUTS
from tests.conformance import programs, tofu
from tests.conformance.registered import Item, items_of
from tests.conformance.terraform import Converter

pytestmark = pytest.mark.conformance


def validate_all():
    real = tofu.Tofu("validate")
    by_program = {program.name: items_of(program) for program in programs.ALL}
    assert all(by_program[name] for name in ("eks", "kubeadm", "gitops", "production"))
    items = [item for items in by_program.values() for item in items]
    # Its complaint shows that the provider's validators ran.
    canary = Item("resource", "aws:lb/targetGroup:TargetGroup", "canary", {"name": "a" * 33}, {})
    schema = real.schema()
    converter = Converter(schema)
    real.write(converter.configuration([*items, canary], linked=False))

    def takes_all_tags(token):
        return schema["resource_schemas"][converter.type_of(token)]["block"]["attributes"]["tags_all"].get("optional")

    assert set(filter(takes_all_tags, COPIED_TO_INPUTS | COPIED_TO_OUTPUTS)) == COPIED_TO_INPUTS

    complaints = real.complaints()
    print(f"{len(items)} resources and lookups of {len({item.token for item in items})} types", *complaints, sep="\n")
    assert [complaint.partition(":")[0] for complaint in complaints] == ["aws_lb_target_group.canary"]


def test_the_real_provider_has_no_error_or_warning_for_any_program(sandbox):
    tofu.install()
    run = sandbox.call(validate_all)
    print(run.output)
    assert run.status == 0
