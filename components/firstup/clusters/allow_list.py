"""Settings that have a list of the ranges that may connect."""

from collections.abc import Mapping
from typing import Any

from pydantic import model_validator

from firstup.spec import Args, Invalid
from firstup.spec.spelling import normalized_key


class AllowListArgs(Args):
    @model_validator(mode="before")
    @classmethod
    def _allow_is_not_blank(cls, given: Any) -> Any:
        """Any other key that is null counts as left out, which here would let everyone in."""
        if isinstance(given, Mapping) and any(
            normalized_key(str(key)) == "allow" and given[key] is None for key in given
        ):
            raise Invalid("has no entries. List the ranges, or remove the key to set no limit of your own.", "allow")
        return given
