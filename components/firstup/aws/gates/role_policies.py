"""Which edits of a role's policies are refused.

AWS attaches a policy to a role once, whereas each key is a resource. Deleting any of them detaches the policy.
"""

from firstup.gates.base import Condition, Guard
from firstup.gates.edits import is_blank


class RolePoliciesGuard(Guard):
    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        keys = {arn: key for key, arn in new["policies"].items() if not is_blank(arn)}
        for key, arn in old["policies"].items():
            now = new["policies"].get(key)
            if arn in keys and now != arn and not is_blank(now):
                return (
                    f"a policy has moved from the key `{key}` to `{keys[arn]}`, and Pulumi would detach it from the "
                    f"role when it deletes the old key. Keep it under `{key}`, or remove it in one `up` and add it in "
                    "the next."
                )
        return None
