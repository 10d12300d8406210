"""The sandbox starts some modules by name or path, which neither mypy nor import-linter follows."""

import importlib.util
from pathlib import Path

import pytest

from firstup_sandbox import layout
from firstup_sandbox.launch import plugin_stubs, stub

MODULES = [layout.CLOUD_MODULE, layout.INIT_MODULE, layout.PULUMI_WRAPPER_MODULE, layout.AWS_WRAPPER_MODULE]


@pytest.mark.parametrize("module", MODULES)
def test_a_module_that_is_started_by_name_is_a_program(module: str) -> None:
    spec = importlib.util.find_spec(module)
    assert spec is not None
    assert 'if __name__ == "__main__":' in Path(str(spec.origin)).read_text()


def test_the_plugin_stub_is_where_its_scripts_point() -> None:
    assert plugin_stubs._STUB.samefile(stub.__file__)
