"""What AWS refuses and moto takes."""

import base64
import json
import re
import unicodedata

from werkzeug import Request

from firstup_sandbox.aws.calls import AwsError

_IAM_TAG = re.compile(r"Tags\.member\.\d+\.(Key|Value)")
_MAX_USER_DATA = 16384


def refuse_invalid(service: str, action: str, request: Request) -> None:
    if service == "iam":
        _require_tag_characters([text for name, text in request.values.items() if _IAM_TAG.fullmatch(name)])
    if service == "logs":
        tags = json.loads(request.get_data() or "{}").get("tags", {})
        _require_tag_characters([*tags, *tags.values()], "InvalidParameterException")
    block = request.values.get("CidrBlock", "") if action == "CreateSubnet" else ""
    if (bits := block.partition("/")[2]).isdigit() and not 16 <= int(bits) <= 28:
        raise AwsError(400, "InvalidSubnet.Range", f"The CIDR '{block}' is invalid.")
    if action.startswith("CreateLaunchTemplate"):
        encoded = request.values.get("LaunchTemplateData.UserData", "")
        try:
            size = len(base64.b64decode(encoded))
        except ValueError:
            raise AwsError(400, "InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None
        if size > _MAX_USER_DATA:
            raise AwsError(400, "InvalidUserData.Malformed", f"User data is limited to {_MAX_USER_DATA} bytes.")


def _require_tag_characters(texts: list[str], code: str = "ValidationError") -> None:
    if any(char not in "_.:/=+-@" and unicodedata.category(char)[0] not in "LZN" for char in "".join(texts)):
        raise AwsError(400, code, r"A tag must satisfy the regular expression pattern [\p{L}\p{Z}\p{N}_.:/=+\-@]*")
