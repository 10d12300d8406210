"""Whether the program is part of a deployment."""

from pulumi.runtime import mocks, settings


def has_engine() -> bool:
    """False in a unit test on Pulumi's mocks, which must not call a cloud."""
    monitor = settings.get_monitor()
    return monitor is not None and not isinstance(monitor, mocks.MockMonitor)
