"""What a stand-in plugin implements, free of gRPC."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from firstup_sandbox.charts.repository import ChartRepository
from firstup_sandbox.core.journal import INERT
from firstup_sandbox.core.world import World
from firstup_sandbox.plugins import sdk_source
from firstup_sandbox.plugins.invented import Invention
from firstup_sandbox.plugins.polling import Polling
from firstup_sandbox.plugins.values import Properties, changed_keys

USE_REAL_PLUGIN = (
    "Run the real plugin instead: install it with `pulumi install`, and give the sandbox its folder with --tools."
)
_SHORTEST_REAL_PAUSE, _CANCEL_REAL_SECONDS = 0.03, 0.2
_POLL_SECONDS = 0.1


class ProviderError(Exception):
    """An operation failed; the user sees the message."""


class PartlyCreatedError(ProviderError):
    """The resource exists but never became ready, so the engine must keep it in the state."""

    def __init__(self, message: str, resource_id: str, outputs: Properties) -> None:
        super().__init__(message)
        self.resource_id = resource_id
        self.outputs = outputs


@dataclass(frozen=True)
class Launch:
    """One start of a plugin by the engine."""

    world: World
    charts: ChartRepository
    name: str
    version: str
    sdk: Path
    cwd: Path
    environment: dict[str, str]
    cancelled: threading.Event = field(default_factory=threading.Event)

    def wait_for(self, condition: Callable[[], object], timeout: float) -> bool:
        """Poll for `timeout` seconds of cloud time, unless the engine cancels."""

        def checked() -> object:
            if self.cancelled.is_set():
                raise ProviderError("operation cancelled")
            return condition()

        return self.world.clock.wait_for(checked, timeout, _POLL_SECONDS)

    def poll(self, condition: Callable[[], object], timeout: float, polling: Polling) -> bool:
        """Like `wait_for`, but it looks only when a cloud's provider would."""
        clock = self.world.clock
        start, moments = clock.now(), polling.moments()
        due = next(moments)
        while True:
            self._pause_until(start + min(due, timeout))
            has_expired = clock.now() >= start + timeout
            if not due:
                is_met = condition()  # It may be the operation itself, whose real work takes no cloud time.
            else:
                with clock.waiting():
                    is_met = condition()
            if is_met and polling.confirmations:
                self._pause_until(clock.now() + polling.confirmations * polling.longest_pause)
            if is_met or has_expired:
                return bool(is_met)
            # On a fast clock, several looks fall into one real instant.
            soonest = clock.now() - start + clock.speed * _SHORTEST_REAL_PAUSE
            due = next(moment for moment in moments if moment >= soonest)

    def _pause_until(self, moment: float) -> None:
        clock = self.world.clock
        while not self.cancelled.is_set():
            if clock.now() >= moment:
                return
            clock.sleep(min(moment - clock.now(), clock.speed * _CANCEL_REAL_SECONDS))
        raise ProviderError("operation cancelled")


@dataclass(frozen=True)
class Call:
    """One operation on one resource."""

    urn: str
    id: str = ""
    inputs: Properties = field(default_factory=dict)
    old_inputs: Properties = field(default_factory=dict)
    state: Properties = field(default_factory=dict)
    timeout: float = 0
    """The program's own timeout in seconds, or 0."""
    random_seed: bytes = b""
    ignored: tuple[str, ...] = ()
    """In a diff and an update, the paths of `ignore_changes`. The bridge leaves those as the state has them."""

    @property
    def type(self) -> str:
        return self.urn.split("::")[2].rpartition("$")[2]

    @property
    def name(self) -> str:
        return self.urn.split("::", 3)[3]

    def auto_name(self, digits: int) -> str:
        return f"{self.name}-{hashlib.sha256(self.random_seed).hexdigest()[:digits]}"


@dataclass(frozen=True)
class Difference:
    changed: list[str]
    replaces: list[str] = field(default_factory=list)
    delete_first: bool = False


class Handler(ABC):
    """The life cycle of one or more resource types."""

    def check(self, call: Call) -> Properties:
        return call.inputs

    def diff(self, call: Call) -> Difference:
        return Difference(changed_keys(call.old_inputs, call.inputs))

    @abstractmethod
    def preview(self, call: Call) -> Properties:
        """The outputs of a create, or of an update if the call has an id."""

    @abstractmethod
    def create(self, call: Call) -> tuple[str, Properties]:
        """Return the id and the outputs."""

    @abstractmethod
    def read(self, call: Call) -> tuple[Properties, Properties] | None:
        """Return the inputs and the outputs, or None if the resource is gone."""

    @abstractmethod
    def update(self, call: Call) -> Properties: ...

    @abstractmethod
    def delete(self, call: Call) -> None: ...


class Provider(ABC):
    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def check_config(self, config: Properties) -> Properties:
        return config

    def diff_config(self, old: Properties, new: Properties) -> Difference:
        return Difference(changed_keys(old, new))

    def configure(self, config: Properties) -> None:  # noqa: B027 - an inert provider has no settings
        """Called once, before any resource, and only when every setting is known."""

    @abstractmethod
    def handler(self, resource_type: str) -> Handler: ...

    def invoke(self, token: str, arguments: Properties) -> Properties:
        """A function that is not modelled is inert, like a resource."""
        if (shape := sdk_source.of_function(self.launch.sdk, token)) is None:
            raise ProviderError(f"The sandbox does not model the function {token}. {USE_REAL_PLUGIN}")
        self.launch.world.journal.record(token, INERT)
        return (
            Invention(token, f"inert-{hashlib.sha256(repr(arguments).encode()).hexdigest()[:8]}").of(shape) | arguments
        )
