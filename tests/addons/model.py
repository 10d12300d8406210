"""Random edits of add-ons, and what must hold after each.

Everything that an add-on holds is one ConfigMap: an object of its manifests, or the only one of its chart's release.
"""

import copy
import itertools
import random
from dataclasses import dataclass, field


@dataclass
class Addon:
    holds: list
    is_chart: bool = False
    owner: str = "firstup"
    protect: bool = False
    retain: bool = False
    aliases: list = field(default_factory=list)
    dropped: list = field(default_factory=list)

    @property
    def keeps(self):
        return self.protect or self.retain or self.owner == "external"


class Model:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self._numbers = itertools.count(1)
        self.addons, self._busy = {}, set()
        self.kept = set()
        """What no run may delete, since a whole run has protected, retained or handed it over."""
        self.maybe_kept = set()
        """The same, by any run, also one that failed or had targets."""
        self.has_undone_alias = False
        """Whether the state may hold a component under a name that was reverted."""
        for is_chart in (False, False, True):
            self._add_addon(is_chart)
        self._choose("protect", "retain", "add")

    def declared(self, wanted=lambda addon: True):
        return {one for addon in self.addons.values() if wanted(addon) for one in addon.holds}

    def edit(self):
        """Makes a few edits, and says which."""
        self._busy = set()
        edits = ("add", "drop", "drop", "move", "move", "rename", "rename", "hand_over", "protect", "retain")
        return [self._choose(*edits) for _ in range(self.random.randint(1, 3))]

    def revert(self):
        """To the last description that was applied whole."""
        self.has_undone_alias |= any(addon.aliases for name, addon in self.addons.items() if name not in self._applied)
        self.addons = copy.deepcopy(self._applied)

    def start_run(self):
        self.kept -= self.declared(lambda addon: not addon.keeps)
        self.maybe_kept |= self.declared(lambda addon: addon.keeps)

    def finish_whole_run(self):
        self.kept |= self.declared(lambda addon: addon.keeps)
        self._applied, self.has_undone_alias = copy.deepcopy(self.addons), False

    def _choose(self, *edits):
        name = self.random.choice(sorted(self.addons))
        addon, edit = self.addons[name], self.random.choice(edits)
        # A release has no mark that would follow it through a rename and a hand-over at once.
        if addon.is_chart and addon.holds[0] in self._busy:
            edit = "add"
        self._busy.add(addon.holds[0])
        return f"{edit} {name}: {getattr(self, f'_{edit}')(name, addon)}"

    def _new(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def _add_addon(self, is_chart):
        name = self._new("addon")
        self.addons[name] = Addon([self._new("chart")] if is_chart else [self._new("o"), self._new("o")], is_chart)
        return name

    def _add(self, name, addon):
        if addon.is_chart or self.random.random() < 0.3:
            return self._add_addon(self.random.random() < 0.4)
        addon.holds.append(self._new("o"))
        return addon.holds[-1]

    def _drop(self, name, addon):
        if len(addon.holds) > 1 and self.random.random() < 0.6:
            addon.dropped.append(addon.holds.pop(self.random.randrange(len(addon.holds))))
            return addon.dropped[-1]
        return self.addons.pop(name).holds if len(self.addons) > 1 else None

    def _move(self, name, addon):
        others = [other for other, its in sorted(self.addons.items()) if other != name and not its.is_chart]
        if addon.is_chart or not others:
            return self._rename(name, addon)
        target, moved = self.random.choice(others), addon.holds.pop(self.random.randrange(len(addon.holds)))
        self.addons[target].holds.append(moved)
        if not addon.holds:
            del self.addons[name]
        return f"{moved} to {target}"

    def _rename(self, name, addon):
        new = self._new("addon")
        self.addons[new] = self.addons.pop(name)
        if self.random.random() < 0.5:
            addon.aliases.append(name)
        return f"{new}, with the aliases {addon.aliases}"

    def _hand_over(self, name, addon):
        addon.owner = "external"
        self.maybe_kept.update(addon.dropped)  # It lets go of all that is installed, declared or not.
        return addon.holds

    def _protect(self, name, addon):
        addon.protect = not addon.protect
        return addon.protect

    def _retain(self, name, addon):
        addon.retain = not addon.retain
        return addon.retain
