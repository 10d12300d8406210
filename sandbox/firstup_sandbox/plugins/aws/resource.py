"""What one AWS resource type has to say about itself. `handler` does the rest."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from botocore.exceptions import ClientError

from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.polling import AWS, Polling
from firstup_sandbox.plugins.provider import Call, ProviderError
from firstup_sandbox.plugins.values import Properties, dig, merge

MINUTE = 60


class Resource(ABC):
    """One operation on one resource. Paths into nested properties are dotted."""

    type: ClassVar[str]
    service: ClassVar[str]
    replaced_on: ClassVar[tuple[str, ...]] = ()
    computed: ClassVar[tuple[str, ...]] = ()
    """Outputs that the cloud fills in unless they are given, so a preview cannot know them."""
    changed_by_update: ClassVar[tuple[str, ...]] = ()
    reported: ClassVar[tuple[str, ...]] = ()
    """Nested paths that a diff names beside their top-level key, for `replaceOnChanges` to match."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    named_by: ClassVar[str | None] = None
    """The input that is auto-named, unless it or its `...Prefix` twin is given."""
    has_tags: ClassVar[bool] = True
    merges_tags_in_check: ClassVar[bool] = True
    """Types built on Terraform's plugin framework have `tagsAll` among their outputs only."""
    deletes_first: ClassVar[bool] = False
    minutes: ClassVar[tuple[float, float, float]] = (10, 10, 20)
    """The real provider's timeouts for create, update and delete."""

    def __init__(self, session: Session, call: Call, timeout: float) -> None:
        self.session = session
        self.id = call.id
        self.state = call.state
        self.inputs = merge(dict(self.defaults), call.inputs)
        self.old = merge(dict(self.defaults), call.old_inputs)
        self.region: str = call.state.get("region") or call.inputs.get("region") or session.region
        self._timeout = call.timeout or timeout

    @property
    def api(self) -> Any:
        return self.session.client(self.service, self.region)

    @property
    def tags(self) -> dict[str, str]:
        return dict(self.inputs.get("tagsAll", {}))

    @abstractmethod
    def create(self) -> str:
        """Ask for the resource, and return its id."""

    def finish_create(self) -> None:  # noqa: B027 - most types have nothing to wait for
        """What follows once it exists. A failure here leaves it in the state."""

    @abstractmethod
    def observe(self) -> Properties | None:
        """Its live properties. None, or the API's not-found error, means that it is gone."""

    def update(self) -> None:  # noqa: B027 - many types can change only their tags
        """Apply changed inputs, tags aside."""

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        raise NotImplementedError(self.type)

    @abstractmethod
    def delete(self) -> None: ...

    def read_live(self) -> Properties | None:
        try:
            return self.observe()
        except ClientError as error:
            if is_not_found(error):
                return None
            raise

    def imported(self, live: Properties) -> Properties:
        """The inputs that an import finds. Only the types that model one have any."""
        return {}

    def irreversible(self) -> list[str]:
        """Inputs that only this particular change replaces."""
        return []

    def changed(self, *paths: str) -> bool:
        return any(dig(self.inputs, path) != dig(self.old, path) for path in paths)

    def wait(self, goal: str, pending: Callable[[], str | None], polling: Polling = AWS) -> None:
        """Poll until `pending` has nothing to report."""
        last: list[str | None] = [None]

        def done() -> bool:
            last[0] = pending()
            return last[0] is None

        if not self.session.launch.poll(done, self._timeout, polling):
            raise ProviderError(
                f"timeout while waiting for {self.id} to become '{goal}' "
                f"(last state: {last[0]}, timeout: {self._timeout / MINUTE:g}m of cloud time)"
            )

    def wait_until_gone(self, polling: Polling = AWS) -> None:
        self.wait("deleted", lambda: None if self.read_live() is None else "deleting", polling)


def is_not_found(error: ClientError) -> bool:
    code = error.response["Error"]["Code"]
    return "NotFound" in code or code == "NoSuchEntity" or code.endswith("NonExistentQueue")


def capitalise(value: Any) -> Any:
    """Pulumi's property names as EC2 and IAM spell them."""
    if isinstance(value, dict):
        return {key[0].upper() + key[1:]: capitalise(item) for key, item in value.items()}
    return list(map(capitalise, value)) if isinstance(value, list) else value


def uncapitalise(reply: Properties, *keys: str) -> Properties:
    """Pick properties, by Pulumi's names, from a reply of EC2 or IAM."""
    return {key: reply[name] for key in keys if (name := key[0].upper() + key[1:]) in reply}


def tag_list(tags: dict[str, str]) -> list[Properties]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def timestamp(moment: datetime.datetime) -> str:
    return moment.astimezone(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
