from firstup.timeline import from_events
from tests.timeline.logs import CLUSTER, EDGES, event, state, urn


def names(steps):
    return [step.name for step in steps]


def test_steps_are_timed_from_the_first_event():
    timeline = from_events(CLUSTER)
    assert [(step.name, step.start, step.seconds, step.is_gate) for step in timeline.steps] == [
        ("plane", 2, 598, False),
        ("nat", 2, 598, False),
        ("gate", 600, 90, True),
    ]
    assert (timeline.seconds, timeline.gate_seconds) == (700, 90)


def test_events_alone_blame_the_step_that_ended_last_and_edges_correct_that():
    assert names(from_events(CLUSTER).critical_path) == ["nat", "gate"]
    assert names(from_events(CLUSTER, EDGES).critical_path) == ["plane", "gate"]


def test_edges_run_through_parents_providers_and_unchanged_resources():
    edges = state(plane=[], nat=[], provider=["plane"], component=[], gate=[])
    resources = edges["deployment"]["resources"]
    resources[3]["provider"], resources[4]["parent"] = f"{urn('provider')}::id", urn("component")
    assert names(from_events(CLUSTER, edges).critical_path) == ["plane", "gate"]


def test_the_path_does_not_end_at_a_custody_gate():
    edges = state(plane=[], nat=[], gate=["plane", "nat"])
    edges["deployment"]["resources"][1]["inputs"] = {"kind": "custody"}
    assert names(from_events(CLUSTER, edges).critical_path) == ["plane", "gate"]


def test_a_dependency_on_a_component_leads_to_what_is_in_it():
    edges = state(cluster=[], pool=[], plane=[], nat=[], gate=["cluster"])
    resources = edges["deployment"]["resources"]
    resources[1]["parent"], resources[2]["parent"] = urn("cluster"), urn("pool")
    assert names(from_events(CLUSTER, edges).critical_path) == ["plane", "gate"]


def test_a_destroy_is_read_against_the_edges():
    events = [
        event(at, what, name, "delete") for at, (name, what) in enumerate((n, w) for n in "ba" for w in ("pre", "done"))
    ]
    assert names(from_events(events, state(a=[], b=["a"])).critical_path) == ["b", "a"]


def test_components_unchanged_resources_and_markers_are_no_steps():
    events = [event(0, "pre", "a", custom=False), event(0, "pre", "b", "same"), event(0, "pre", "c", "replace")]
    assert from_events([*events, event(1, "done", "b", "same")]).steps == ()


def test_a_replacement_is_two_steps_and_a_refresh_ends_under_any_name():
    ops = [("create-replacement",) * 2, ("delete-replaced",) * 2, ("refresh", "same")]
    events = [one for start, end in ops for one in (event(0, "pre", "a", start), event(0, "done", "a", end))]
    assert [(step.op, step.outcome) for step in from_events(events).steps] == [(op, "done") for op, _ in ops]


def test_a_failed_step_and_one_that_never_ended_are_told_apart():
    timeline = from_events([event(0, "pre", "a"), event(1, "pre", "b"), event(9, "failed", "a")])
    assert [(step.outcome, step.end) for step in timeline.steps] == [("failed", 9), ("unfinished", 9)]


def test_a_clock_that_is_set_back_gives_no_negative_time():
    assert from_events([event(50, "pre", "a"), event(0, "done", "a")]).steps[0].seconds == 0


def test_the_engines_default_providers_are_no_steps_and_a_programs_own_are():
    events = [event(second, what, "x", "update") for second in (1, 2, 3) for what in ("pre", "done")]
    for index, name in enumerate(["aws::default_7_51_1", "pulumi-python::default", "aws::defaults"]):
        for one in events[2 * index : 2 * index + 2]:
            (one.get("resourcePreEvent") or one["resOutputsEvent"])["metadata"]["urn"] = (
                f"urn:pulumi:dev::test::pulumi:providers:{name}"
            )
    timeline = from_events(events)
    assert names(timeline.steps) == names(timeline.critical_path) == ["defaults"]
