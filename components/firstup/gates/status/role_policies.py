"""Which edits of a role's policies are refused.

AWS attaches a policy to a role once, whereas each key is a resource. Deleting any of them detaches the policy.
"""

from collections.abc import Mapping
from typing import Any

from firstup.gates.status.guard import is_blank


def refusal(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    keys = {arn: key for key, arn in new["policies"].items() if not is_blank(arn)}
    for key, arn in old["policies"].items():
        now = new["policies"].get(key)
        if arn in keys and now != arn and not is_blank(now):
            return (
                f"a policy has moved from the key `{key}` to `{keys[arn]}`, and Pulumi would detach it from the role "
                f"when it deletes the old key. Keep it under `{key}`, or remove it in one `up` and add it in the next."
            )
    return None
