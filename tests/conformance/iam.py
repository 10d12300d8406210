"""The IAM actions that exist, as far as botocore can tell, and those that the manual lists."""

import json
import re

from tests.conformance.recorder import model_of
from tests.support.sandbox import REPOSITORY

_MODELS = {"elasticloadbalancing": "elbv2"}
# IAM knows these, although no API has such an operation.
_PERMISSION_ONLY = {"elasticloadbalancing:SetWebAcl", "iam:PassRole", "sts:TagSession"}


def unknown(actions):
    """Wildcards are among them."""

    def exists(service, name):
        return name in model_of(_MODELS.get(service, service)).operation_names

    return sorted(action for action in {*actions} - _PERMISSION_ONLY if not exists(*action.split(":")))


def documented():
    """The statements of each policy in the manual, by its heading."""
    page = (REPOSITORY / "docs/guides/permissions.md").read_text()
    found = re.findall(r"^### (\w+)\n.*?```json\n(.*?)```", page, re.DOTALL | re.MULTILINE)
    return {heading.lower(): json.loads(text)["Statement"] for heading, text in found}
