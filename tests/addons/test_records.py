"""What the custody gate remembers, and what an object's marks then mean."""

import pytest

from firstup.addons import marks
from firstup.addons.gates.custody import digest, remember
from firstup.addons.marks import ALSO_KNOWN_AS, CREATED_AS, Holder
from firstup.addons.ownership import Claimant
from firstup.kube.objects import Ref
from firstup.spec import Invalid

RELEASE, OBJECT = "v3/helm.sh/Release/apps/shop", "v1//ConfigMap/default/a"
REF = Ref("", "ConfigMap", "default", "a")
ME, FORMER = (Holder(f"urn:pulumi:dev::shop::type::{name}", "ours") for name in ("now", "before"))
HELMS = {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "apps"}


def declared(owner="firstup", holds=(RELEASE,), cluster="one", stated=()):
    return {"cluster": digest(cluster), "provider": "p", "owner": owner, "holds": list(holds), "stated": list(stated)}


def test_an_addon_that_is_external_from_the_start_has_nothing_to_let_go_of():
    assert remember(remember(None, declared("external")), declared("external"))["installed"] == []


def test_a_hand_over_lets_go_of_what_was_installed_even_if_the_entry_no_longer_lists_it():
    record = remember(remember(None, declared(holds=[OBJECT])), declared("external", holds=[]))
    assert record["installed"] == [OBJECT]
    assert remember(record, declared("external", holds=[])) == record


def test_the_namespace_that_objects_were_sent_to_outlives_a_hand_over_and_no_other_edit():
    first = remember(None, declared(holds=[OBJECT]) | {"sentTo": "data"})
    assert remember(remember(first, declared("external", holds=[])), declared("external", holds=[]))["sentTo"] == "data"
    assert "sentTo" not in remember(first, declared(holds=[OBJECT]))


def test_a_release_in_another_cluster_is_not_the_one_that_was_installed():
    record = remember(remember(None, declared(stated=["values"])), declared(holds=[], cluster="two"))
    assert (record["installed"], record["everStated"], record["providers"]) == ([], [], [f"p@{digest('two')}"])


@pytest.mark.parametrize(("was_handed_over", "unmarked"), [(False, [str(REF)]), (True, [])])
def test_the_objects_of_the_first_release_are_ours_unless_it_had_handed_them_over(was_handed_over, unmarked):
    stored = {"cluster": "one", "holds": [str(REF)], "handedOver": was_handed_over}
    assert remember(stored, declared(holds=[OBJECT]))["unmarked"] == unmarked


def judge(annotations, **known):
    claimant = Claimant(**{"providers": ["ours"], "unmarked": [], "declared": [REF], "gate": "custody", **known})
    return claimant.judge(REF, ME, None if annotations is None else {"metadata": {"annotations": annotations}})


@pytest.mark.parametrize(
    ("annotations", "known", "is_ours"),
    [
        (None, {}, True),
        (None, {"declared": [REF, REF]}, False),
        ({}, {}, False),
        ({CREATED_AS: "not JSON"}, {}, False),
        ({CREATED_AS: "[1]"}, {}, False),
        ({}, {"unmarked": [str(REF)]}, True),
        ({}, {"takes_over": True}, True),
        ({CREATED_AS: marks.as_text([ME])}, {}, True),
        (HELMS, {"declared": [REF, Ref("helm.sh", "Release", "apps", "shop")]}, False),
    ],
)
def test_only_what_this_stack_installed_is_its_to_delete(annotations, known, is_ours):
    assert judge(annotations, **known).is_ours is is_ours


def test_a_moved_object_takes_its_old_name_as_an_alias_and_records_the_new_one():
    judged = judge({CREATED_AS: marks.as_text([FORMER])})
    assert (judged.aliases, judged.also_known_as) == ([FORMER.urn], marks.as_text([ME]))
    assert judge({CREATED_AS: judged.created_as, ALSO_KNOWN_AS: judged.also_known_as}).also_known_as is None


@pytest.mark.parametrize(
    ("annotations", "reason"),
    [
        ({CREATED_AS: marks.as_text([Holder("urn:pulumi:prod::web::type::a", "theirs")])}, "by the stack web/prod"),
        ({CREATED_AS: marks.as_text([Holder(FORMER.urn, "renamed")])}, "through another provider of this stack"),
        (HELMS, "belongs to the Helm release apps/shop"),
    ],
)
def test_an_object_that_another_would_delete_is_refused(annotations, reason):
    with pytest.raises(Invalid, match=reason):
        judge(annotations)
