"""The stand-ins learn of a change no sooner than the real providers would."""

import pytest

from firstup_sandbox.plugins import polling


@pytest.mark.parametrize(
    ("way", "done_after", "noticed_after"),
    [
        (polling.AWS, 0, 0),
        (polling.AWS, 15, 22.6),
        (polling.AWS, 105, 112.6),
        (polling.NAT_DELETE, 1, 10),
        (polling.NAT_DELETE, 55, 60),
        (polling.CLUSTER_DELETE, 181, 210),
        (polling.SCALEWAY, 51, 55),
    ],
)
def test_a_change_is_noticed_at_the_next_look(way, done_after, noticed_after):
    assert way.noticed_after(done_after) == pytest.approx(noticed_after)
