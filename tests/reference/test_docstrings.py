"""Each public name explains itself. tests/typing checks the examples' types."""

import inspect
import re

import pytest

import firstup
from tests.components.conftest import aws_on_path  # noqa: F401
from tests.support.docstrings import examples_of
from tests.support.mocked import register
from tools.public import is_args, public_args, public_names, summary

# A union has no docstring of its own, and the example of `Check` shows it.
NAMES = {name: thing for name, thing in public_names().items() if name != "Status"}


def has_own_arguments(thing):
    if inspect.isclass(thing):
        return "__init__" in vars(thing) and not (is_args(thing) or inspect.isabstract(thing))
    return True


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_has_a_summary_its_arguments_and_an_example(name):
    thing = NAMES[name]
    assert summary(thing).endswith(".")
    assert any(f"firstup.{name}" in example for example in examples_of(name))
    section = inspect.cleandoc(thing.__doc__).partition("\nArgs:\n")[2].partition("\n\n")[0]
    described = re.findall(r"^    \**(\w+): ", section, re.MULTILINE)
    assert sorted(described) == sorted(inspect.signature(thing).parameters if has_own_arguments(thing) else [])


@pytest.mark.parametrize("cls", public_args())
def test_the_example_of_an_args_class_is_valid(cls):
    class Balancer:
        dns_name, zone_id = "shop.elb.amazonaws.com", "Z0123456789"

    (example,) = examples_of(cls.__name__)
    assert isinstance(eval(example, {"firstup": firstup, "balancer": Balancer}), cls)


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith(("Eks", "Aws")) and "Args" not in name])
def test_the_example_of_an_aws_component_registers_it(name):
    given = 'import firstup, pulumi, pulumi_kubernetes as k8s\ncluster = firstup.EksControlPlane("a", version="1.36")\n'
    (example,) = examples_of(name)
    graph = register(lambda: exec(given + example, {}))
    made = [one.name for one in graph.all(name.removeprefix("Eks").removeprefix("Aws")) if not one.request.custom]
    assert set(made) - {"a"}
