"""Whether an object in an add-on's manifests is this stack's to delete. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from firstup.addons import marks
from firstup.addons.marks import ALSO_KNOWN_AS, CREATED_AS, Holder
from firstup.gates.skipping import SKIP_VARIABLE
from firstup.kube.objects import HELM_RELEASE, Object, Ref
from firstup.spec import Invalid

CLAIM_FIELDS = ("accessModes", "selector", "storageClassName", "volumeName")
"""The Kubernetes provider replaces a volume claim, and so its data, when one of these changes."""


@dataclass(frozen=True)
class Ownership:
    is_ours: bool
    created_as: str | None = None
    """The annotation to apply with the object."""
    also_known_as: str | None = None
    """The annotation to patch in first."""
    aliases: Sequence[str] = ()
    exists: bool = True


@dataclass(frozen=True)
class Claimant:
    """What the stack knows of itself."""

    providers: Collection[str]
    unmarked: Collection[str]
    declared: Sequence[Ref]
    """Every object and release that an add-on of this cluster keeps up, once for each add-on."""
    gate: str
    takes_over: bool = False

    def judge(self, ref: Ref, me: Holder, live: Object | None) -> Ownership:
        """Raises `Invalid` if going on could lose the object, or another stack's."""
        is_shared = self.declared.count(ref) > 1
        if live is None:
            return Ownership(not is_shared, None if is_shared else marks.as_text([me]), exists=False)
        holders, created_as = marks.holders_of(live), marks.annotations_of(live).get(CREATED_AS)
        own = [holder for holder in holders if holder.provider in self.providers]
        was_ours, release = str(ref) in self.unmarked, _release_of(live)
        if not (own or self.takes_over):
            if holders and not was_ours:
                raise Invalid(self._held_elsewhere(ref, me, holders[-1]))
            if release and release not in self.declared and not was_ours:
                raise Invalid(self._held_by_helm(ref, release))
            if holders or release or not was_ours:
                return Ownership(False)
        if is_shared:
            return Ownership(False, created_as)
        later = [*marks.holders_of(live, (ALSO_KNOWN_AS,)), me]
        aliases = sorted({holder.urn for holder in own} - {me.urn})
        return Ownership(True, created_as, None if me in holders else marks.as_text(later), aliases)

    def _held_elsewhere(self, ref: Ref, me: Holder, holder: Holder) -> str:
        take = f"If nothing holds it any more, run once with {SKIP_VARIABLE}={self.gate} to take it over."
        if holder.stack != me.stack:
            return f"{ref.title} was installed by the stack {holder.stack}. Remove it from one of the two. {take}"
        return (
            f"{ref.title} was installed through another provider of this stack, which would now delete it. "
            'If you renamed the cluster, keep the old name, or give it `aliases=[pulumi.Alias(name="OLD")]`. '
            f"If only its address changed, set `cluster_identifier` to the old address. {take}"
        )

    def _held_by_helm(self, ref: Ref, release: Ref) -> str:
        return (
            f"{ref.title} belongs to the Helm release {release.namespace}/{release.name}, and goes with it. "
            "To move it here, first set that add-on's `owner` to `external` and run `pulumi up`. "
            f"Then run once with {SKIP_VARIABLE}={self.gate} to take it over."
        )


def refuse_lossy_change(item: Object, live: Object | None) -> None:
    """Raises `Invalid` for an edit that only a new, empty volume could follow."""
    if live is None or (item["apiVersion"], item["kind"]) != ("v1", "PersistentVolumeClaim"):
        return
    for key in CLAIM_FIELDS:
        if (wanted := (item.get("spec") or {}).get(key)) is not None and wanted != live["spec"].get(key):
            raise Invalid(
                f"{Ref.of(item).title} cannot change its {key}: it would be replaced, and its data lost. "
                "Put the value back, or give the claim another name to get a new volume."
            )


def _release_of(live: Object) -> Ref | None:
    notes = marks.annotations_of(live)
    name, namespace = notes.get("meta.helm.sh/release-name"), notes.get("meta.helm.sh/release-namespace", "")
    return Ref(*HELM_RELEASE, namespace, name) if name else None
