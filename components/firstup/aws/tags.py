"""What AWS takes as tags. IAM and CloudWatch Logs are stricter than EC2."""

from collections.abc import Mapping
from typing import Any

import pulumi

from firstup.aws import models
from firstup.spec import Invalid
from firstup.spec.concealed import revealed
from firstup.spec.messages import reported_at

_CHARACTERS = "has a character that IAM and CloudWatch refuse in a tag. Use letters, digits, spaces and _.:/=+-@."


def require_general_rules(tags: dict[str, Any]) -> dict[str, Any]:
    """Those of every service."""
    for key, value in revealed(tags).items():
        if key.lower().startswith("aws:"):
            raise Invalid("starts with `aws:`, which AWS keeps for its own tags. Choose another key.", key)
        if len(key) > (most := models.longest("eks", "TagKey")) or not key:
            raise Invalid(f"needs a key of 1 to {most} characters. Choose another key.", key)
        if isinstance(value, str) and len(value) > (most := models.longest("eks", "TagValue")):
            raise Invalid(f"has a value of more than {most} characters. Shorten it.", key)
    return tags


def require_iam_rules(tags: Any) -> None:
    """Raises `Invalid`, with a path that starts at `tags`. What is not known yet is passed over."""
    plain = revealed(tags)
    for key, value in plain.items() if isinstance(plain, Mapping) else ():
        text = value if isinstance(value, str) else ""
        if not (models.fits_pattern("iam", "tagKeyType", key) and models.fits_pattern("iam", "tagValueType", text)):
            raise Invalid(_CHARACTERS, "tags", key)


def for_iam(tags: Any, where: str) -> Any:
    """IAM takes keys that differ only in letter case for one key, and refuses the pair. The later one is kept."""

    def refuse(known: Any) -> None:
        with reported_at(where):
            require_iam_rules(known)

    def distinct(known: Mapping[str, Any]) -> dict[str, Any]:
        return dict({key.lower(): (key, value) for key, value in known.items()}.values())

    if tags is None:
        return None
    pulumi.Output.from_input(tags).apply(refuse)
    # A mapping stays one, so that one secret value does not make all of them secret.
    return distinct(tags) if isinstance(tags, Mapping) else pulumi.Output.from_input(tags).apply(distinct)
