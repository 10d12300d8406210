"""The generated TypedDicts, and their ties to the classes and constructors."""

import ast
import subprocess
import sys

import pytest

import firstup
from tools import dicts
from tools.public import components, definition, nested_args, public_args


@pytest.mark.slow
def test_the_dicts_are_current():
    assert {file: file.read_text() for file in dicts.LIBRARY.glob("*/dicts.py")} == dicts.generated(), "run `make docs`"


@pytest.mark.parametrize("cls", public_args())
def test_a_class_has_a_public_dict_with_its_keys_and_takes_it(cls):
    as_dict = getattr(firstup, f"{cls.__name__}Dict")
    assert as_dict.__annotations__.keys() == {*cls.model_fields, *cls.synonyms}
    assert as_dict.__required_keys__ == {name for name, field in cls.model_fields.items() if field.is_required()}
    assert f"def __init__(self, **fields: Unpack[{as_dict.__name__}])" in ast.unparse(definition(cls))


def test_every_class_that_can_be_nested_is_public():
    assert {nested for cls in public_args() for nested in nested_args(cls)} <= set(public_args())


@pytest.mark.slow
def test_components_load_no_dicts_and_dicts_load_no_clouds_sdk():
    def loaded(names, pattern):
        code = f"import re, sys; from firstup import {', '.join(names)}"
        code += f"; print([name for name in sys.modules if re.fullmatch({pattern!r}, name)])"
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert loaded([one.__name__ for one in components().values()], r"firstup\.\w+\.dicts") == "[]\n"
    names = [name for name in firstup.__all__ if name.endswith("Dict")]
    assert loaded(names, "pulumi_aws|boto3|botocore|pulumiverse_scaleway|scaleway") == "[]\n"
