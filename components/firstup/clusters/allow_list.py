"""Settings that have a list of the ranges that may reach the API server."""

from collections.abc import Mapping
from typing import Any

from pydantic import model_validator

from firstup.spec import Args, Invalid
from firstup.spec.spelling import squeezed


class AllowListArgs(Args):
    @model_validator(mode="before")
    @classmethod
    def _allow_is_not_blank(cls, given: Any) -> Any:
        """Any other key that is null counts as left out, which here would open the API to everyone."""
        if isinstance(given, Mapping) and any(squeezed(str(key)) == "allow" and given[key] is None for key in given):
            raise Invalid("has no entries. List the ranges, or remove the key to let any address in.", "allow")
        return given
