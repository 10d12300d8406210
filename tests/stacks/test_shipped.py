"""The whole life of each shipped stack, as it stands in the project."""

import pytest

from tests.kubeadm.lab import needs_hosts
from tests.support.sandbox import REPOSITORY, copy_shipped

pytestmark = [pytest.mark.engine, pytest.mark.long, pytest.mark.oldest_engine]


@pytest.mark.parametrize("stack", [pytest.param("kubeadm", marks=needs_hosts), "eks", "kapsule"])
def test_it_passes_the_pack_comes_up_holds_still_and_goes_down(sandbox, stack):
    copy_shipped(stack, sandbox.folder)
    life = """
        pulumi stack init "$1"
        pulumi preview --policy-pack "$2"
        pulumi up --yes --skip-preview
        pulumi up --yes --skip-preview --expect-no-changes
        pulumi refresh --yes --skip-preview --expect-no-changes
        pulumi preview --expect-no-changes
        pulumi destroy --yes --skip-preview
        pulumi stack rm --yes
    """
    run = sandbox.run(["sh", "-ec", life, "life", stack, str(REPOSITORY / "policies")], speed=120)
    assert (run.status, run.hazards) == (0, []), run.output
    assert "[advisory]" not in run.output
    assert "warning:" not in run.output
