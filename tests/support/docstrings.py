"""The examples in the docstrings of the public names."""

import inspect
import re
import textwrap

import firstup

# What the examples take as given. The API reference says so too.
GIVEN = """\
from pathlib import Path
from typing import Any

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s

import firstup
from firstup import automation

cluster = firstup.EksCluster("given", version="1.36", node_pools={"system": {}})
balancer = aws.lb.LoadBalancer("given")
description: dict[str, Any] = {}
"""


def examples_of(name):
    found = re.findall(r"```python\n(.*?) *```", inspect.cleandoc(getattr(firstup, name).__doc__ or ""), re.DOTALL)
    return [textwrap.dedent(block) for block in found]
