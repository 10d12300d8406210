"""What the name of an EC2 instance type says about its processor."""

import re
from typing import Literal

Architecture = Literal["amd64", "arm64"]

NODE_TYPES = {"amd64": "m6i.large", "arm64": "m6g.large"}
BASTION_TYPES = {"amd64": "t3.micro", "arm64": "t4g.micro"}
_ARM = re.compile(r"a1\.|[a-z]+\d+g|\w+-gb\d")


def architecture_of(instance_type: str) -> Architecture:
    return "arm64" if _ARM.match(instance_type) else "amd64"
