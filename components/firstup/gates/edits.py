"""Which edits of a guarded key are refused, and in what words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Move = Literal["add", "change", "remove"]
Keys = Mapping[str, Mapping[str, Any]]

REPLACES_CLUSTER = "replace the control plane, and lose all that is in the cluster"


@dataclass(frozen=True)
class Edit:
    path: str
    move: Move
    old: Mapping[str, Any]
    new: Mapping[str, Any]

    @property
    def is_allowed(self) -> bool:
        return self._is_next_step or self.move in (*self.new["allows"], *self.new["leaves"])

    @property
    def is_ignored(self) -> bool:
        """The cloud would keep what it has, so there is nothing to opt in to."""
        return self.move in self.new["ignores"] and not self._is_next_step

    @property
    def _is_next_step(self) -> bool:
        return _meant(self.old) in self.new.get("follows", ())

    def __str__(self) -> str:
        secret = self.old.get("secret") or self.new.get("secret")
        old, new = _meant(self.old), _meant(self.new)
        if self.move == "remove":
            what = "Removing `{}`{}".format(self.path, "" if secret else f" (it was {_shown(old)})")
        else:
            what = "Changing `{}`{}".format(self.path, "" if secret else f" from {_shown(old)} to {_shown(new)}")
        if self.is_ignored:
            return f"{what} would have no effect: {self.new['ignores'][self.move]}"
        later = " If the value will turn out the same, `--skip-preview` compares it once it is known."
        return f"{what} would {self.new['loss']}." + (later if is_unknown(new) else "")


def edits(old: Keys, new: Keys) -> list[Edit]:
    """A key that only one side has does not apply to the other, or is newer than its record."""
    moves = {path: _move(old[path], new[path]) for path in sorted(old.keys() & new.keys())}
    return [Edit(path, move, old[path], new[path]) for path, move in moves.items() if move]


def is_blank(value: Any) -> bool:
    """Whether the engine does not know this value at all. The SDK then gives an object that is not JSON."""
    return not isinstance(value, Mapping | list | str | int | float | None)


def is_unknown(value: Any) -> bool:
    """Whether any part of it is blank."""
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return is_blank(value) or any(map(is_unknown, items))


def _move(old: Mapping[str, Any], new: Mapping[str, Any]) -> Move | None:
    before, after = _meant(old), _meant(new)
    if before == after or (old.get("value") is None and new.get("value") is None):
        return None
    if before is None or _grows(before, after):
        return "add"
    return "remove" if new.get("value") is None else "change"


def _grows(before: Any, after: Any) -> bool:
    if isinstance(before, list) and isinstance(after, list):
        return after[: len(before)] == before
    return all(type(one) in (int, float) for one in (before, after)) and after > before


def _meant(key: Mapping[str, Any]) -> Any:
    return key.get("default") if key.get("value") is None else key["value"]


def _shown(value: Any) -> str:
    if is_unknown(value):
        return "a value that the preview does not know"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "its default" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
