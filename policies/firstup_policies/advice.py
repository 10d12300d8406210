"""Turning a rule's races into findings: where the edge belongs, in words that the program's author can act on."""

from collections import Counter
from collections.abc import Callable, Sequence

from firstup_policies.findings import Finding
from firstup_policies.graph import Resource
from firstup_policies.graph.order import shortest_path
from firstup_policies.rules.rule import Level, Race, join_labels
from firstup_policies.sources import depends_on, source_of
from firstup_policies.stack import software, types

# Packages whose components the caller can configure but not edit.
_PACKAGED = ("eks:", "awsx:", "kubernetes:", "kubernetes-", "aws-iam:", "firstup:")


def findings_of(rule: str, level: Level, races: Sequence[Race], runtime: str) -> list[Finding]:
    sharers = Counter((race.subject.provider, frozenset(race.needs)) for race in races)
    # Thousands of objects can lack one edge, and then they share every word.
    words: dict[object, tuple[tuple[str, ...], str, str, str]] = {}
    findings = []
    for race in races:
        needs = frozenset(race.needs)
        place = _place(race, shared=sharers[race.subject.provider, needs] > 1)
        key = (place, needs, race.harm, race.fix)
        if key not in words:
            waits = f"Nothing makes it wait for {_wanted(race.needs, race)}. " if needs else ""
            words[key] = (_urns(race.needs), waits + race.harm, *_fix(race, place, runtime))
        urns, problem, fix, code = words[key]
        subject = race.subject
        any_of = race.any_of and len(urns) > 1
        source = source_of(subject)
        findings.append(
            Finding(
                rule,
                level,
                subject.urn,
                urns,
                any_of,
                _urns(race.related),
                subject.label,
                problem,
                fix,
                place.urn,
                source,
                code,
            )
        )
    return findings


def _urns(resources: Sequence[Resource]) -> tuple[str, ...]:
    return tuple(sorted({resource.urn for resource in resources}))


def _wanted(resources: Sequence[Resource], race: Race, label: Callable[[Resource], str] | None = None) -> str:
    return join_labels(list(dict.fromkeys(resources)), "or" if race.any_of else "and", label)


def _package(resource: Resource) -> Resource:
    """The outermost packaged component that the resource is in, or else the resource itself."""
    outermost = resource
    for parent in resource.parents():
        if parent.is_component and parent.type.startswith(_PACKAGED) and _made_by(parent, outermost):
            outermost = parent
    return outermost


def _made_by(component: Resource, child: Resource) -> bool:
    """Callers may put their own resources under a component. A package's carry its name."""
    return component.type in types.RENDERERS or child.name.startswith(component.name)


def _place(race: Race, *, shared: bool) -> Resource:
    """The resource that the caller should change."""
    provider = race.subject.provider
    wanted = shared if race.on_provider is None else race.on_provider
    if provider and provider.type == types.KUBERNETES_PROVIDER and wanted:
        if race.fix:
            return provider if race.on_provider else race.subject
        editable = not provider.is_default_provider and _package(provider) is provider
        if editable and not any(need.after(provider) for need in race.needs):
            return provider
    return _package(race.subject)


def _fix(race: Race, place: Resource, runtime: str) -> tuple[str, str]:
    """In words, and as code if it is just an edge."""
    if race.fix:
        return race.fix, ""
    subject, where = race.subject, _located(place)
    packaged = place is not subject and place is not subject.provider
    blocked = [need for need in race.needs if need.after(subject) or (packaged and need.after(place))]
    free = [need for need in race.needs if need not in blocked]
    if blocked and not (race.any_of and free):
        if packaged:
            return _inside_package(race, place), ""
        first = min(blocked, key=lambda need: need.urn)
        route = " -> ".join(dict.fromkeys(step.label for step in shortest_path(first, subject)))
        wanted = _wanted(race.needs, race, _located)
        return f"Break the path {route}, which runs the wrong way. Then add {wanted} to dependsOn of {where}.", ""
    handles = sorted({_handle(need) for need in free}, key=lambda handle: handle.urn)
    wanted = _wanted(handles, race, _located)
    if any(handle.type.startswith(("kubernetes:helm.sh/v3:Chart", "kubernetes:yaml:")) for handle in handles):
        # An edge to one of these components orders nothing, since its children are made later.
        return f"Add the `ready` or `resources` output of {wanted} to dependsOn of {where}.", ""
    return f"Add {wanted} to dependsOn of {where}.", depends_on(place, handles[:1] if race.any_of else handles, runtime)


def _located(resource: Resource) -> str:
    source = source_of(resource)
    return f"{resource.label} ({source.path}:{source.line})" if source else resource.label


def _handle(need: Resource) -> Resource:
    """What the caller can name in order to wait for `need`."""
    package = _package(need)
    return need if package.type.startswith("firstup:") else package


def _inside_package(race: Race, component: Resource) -> str:
    """No edge on the component helps if what it lacks is in it or after it."""
    handles = _wanted([_handle(need) for need in race.needs], race)
    if component.type == "eks:index:Cluster" and software.name_of(race.subject) == "coredns":
        return (
            f"Set corednsAddonOptions.enabled to false on {component.label}, "
            f"and declare the coredns add-on yourself with {handles} in its dependsOn."
        )
    return (
        f"{component.label} makes it, and no edge on that can order it. Turn that part off "
        f"and declare it yourself with {handles} in its dependsOn, or exempt it and tell the component's authors."
    )
