"""A stack for blocking code."""

import contextlib
from collections.abc import Iterator
from threading import Event as Stop

from firstup.automation import operations
from firstup.automation.definition import Definition, Env, with_env
from firstup.automation.events import OnEvent
from firstup.automation.result import Result
from firstup.errors import LockError


class Stack(Definition):
    """One Pulumi stack. It keeps nothing between calls, so any thread may use it.

    `on_event` runs on the calling thread. If it raises, or on Ctrl-C, the engine saves its state and stops first.
    `env` adds variables for that one call.
    """

    def preview(self, *, env: Env | None = None, on_event: OnEvent | None = None) -> Result:
        """What `up` would change, and the findings on its order. No finding makes it raise."""
        return operations.preview(with_env(self, env), Stop(), on_event)

    def up(self, *, env: Env | None = None, on_event: OnEvent | None = None) -> Result:
        """Check the order in a preview, then deploy. A mandatory finding raises `PolicyError` and changes nothing."""
        return operations.up(with_env(self, env), Stop(), on_event)

    def refresh(self, *, env: Env | None = None, on_event: OnEvent | None = None) -> Result:
        """Read the stack's resources back into its state."""
        return operations.refresh(with_env(self, env), Stop(), on_event)

    def destroy(
        self,
        *,
        remove: bool = False,
        check_outside_objects: bool = True,
        env: Env | None = None,
        on_event: OnEvent | None = None,
    ) -> Result:
        """Delete the stack's resources, and with `remove` the stack too. One that does not exist is no error.

        Nothing is deleted if a resource is protected, or if an object from outside the stack holds a load balancer.
        """
        return operations.destroy(
            with_env(self, env), Stop(), on_event, remove=remove, check_outside_objects=check_outside_objects
        )

    def unlock(self) -> None:
        """Break the lock that a killed run left. Under a live run this can corrupt the state."""
        operations.unlock(self, Stop())

    @contextlib.contextmanager
    def ephemeral(self, *, on_event: OnEvent | None = None) -> Iterator[Result]:
        """`up` on the way in. Destroy and remove the stack on the way out, also if `up` or the block fails."""
        operations.require_unused(self, Stop())
        with contextlib.ExitStack() as way_out:
            way_out.callback(self.destroy, remove=True, on_event=on_event)
            try:
                result = self.up(on_event=on_event)
            except LockError:
                way_out.pop_all()  # The stack is somebody else's.
                raise
            yield result
