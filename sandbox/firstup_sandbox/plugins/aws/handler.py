"""What the Terraform bridge does for every AWS type: names, tags, diffs, previews and errors."""

import contextlib
import json
import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from firstup_sandbox.plugins import sdk_source
from firstup_sandbox.plugins.aws.resource import MINUTE, Resource, is_not_found
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.invented import SCALAR, with_scalars
from firstup_sandbox.plugins.provider import Call, Difference, Handler, PartlyCreatedError, ProviderError
from firstup_sandbox.plugins.values import UNKNOWN, Properties, changed_keys, dig, drifted, has_unknown, merge, pick

_CREATE, _UPDATE, _DELETE = range(3)
_AUTO_NAMED = "__defaults"


@contextlib.contextmanager
def aws_errors() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise ProviderError(str(error)) from error


def with_policies_as_text(inputs: Properties) -> Properties:
    """The SDKs take a policy document as an object too, and the plugin writes it out."""
    documents = {
        key: value
        for key, value in inputs.items()
        if key.lower().endswith(("policy", "policies")) and isinstance(value, dict) and "Statement" in value
    }
    return inputs | {key: UNKNOWN if has_unknown(value) else json.dumps(value) for key, value in documents.items()}


class AwsHandler(Handler):
    def __init__(self, session: Session, kind: type[Resource]) -> None:
        self._session = session
        self._kind = kind

    def check(self, call: Call) -> Properties:
        inputs, key = with_policies_as_text(call.inputs), self._kind.named_by
        if re.search(f'"({SCALAR.pattern})"', json.dumps(inputs)):  # Reading the SDK's source takes a moment.
            inputs = with_scalars(inputs, sdk_source.all_outputs(self._session.launch.sdk, call.type))
        if key and key not in inputs and f"{key}Prefix" not in inputs:
            inputs |= {key: call.old_inputs.get(key) or call.auto_name(7), _AUTO_NAMED: [key]}
        return self._with_all_tags(inputs) if self._kind.merges_tags_in_check else inputs

    def diff(self, call: Call) -> Difference:
        kind, resource = self._kind, self._open(call, _UPDATE)

        def differs(path: str) -> bool:
            new, old = dig(resource.inputs, path), dig(resource.old, path)
            if path in (*kind.computed, kind.named_by, "region"):
                # Left out, it keeps what the cloud chose. Given for the first time, it may match that.
                return new is not None and new != old and not _same(new, dig(call.state, path))
            return not _same(settled(new, old, path), old)

        def settled(new: Any, old: Any, path: str) -> Any:
            """Inside a block too, what is left out keeps what the cloud chose."""
            if not (isinstance(old, dict) and isinstance(new, dict | None)):
                return new
            chosen = [one.removeprefix(f"{path}.") for one in kind.computed if one.startswith(f"{path}.")]
            return pick(old, *chosen) | (new or {}) if chosen else new

        replaces = sorted({path.partition(".")[0] for path in (*kind.replaced_on, "region") if differs(path)})
        replaces += resource.irreversible()
        changed = sorted({*filter(differs, changed_keys(resource.old, resource.inputs)), *replaces})
        changed += [path for path in kind.reported if dig(resource.old, path) is not None and differs(path)]
        name_is_fixed = kind.named_by in call.inputs and _AUTO_NAMED not in call.inputs
        return Difference(changed, replaces, bool(replaces) and (name_is_fixed or kind.deletes_first))

    def preview(self, call: Call) -> Properties:
        resource = self._open(call, _CREATE)
        if call.id:
            return merge(call.state, self._outputs(resource, {})) | dict.fromkeys(self._kind.changed_by_update, UNKNOWN)
        unknowns: Properties = {}
        for path in filter(None, (*self._kind.computed, self._kind.named_by)):
            unknowns = merge(unknowns, _nest(path, UNKNOWN))
        return merge(unknowns, self._outputs(resource, {}))

    def create(self, call: Call) -> tuple[str, Properties]:
        if (key := self._kind.named_by) and key not in call.inputs:
            call = replace(call, inputs={**call.inputs, key: call.inputs[f"{key}Prefix"] + secrets.token_hex(13)})
        resource = self._open(call, _CREATE)
        with aws_errors():
            resource.id = resource.create()
            try:
                with aws_errors():
                    resource.finish_create()
            except ProviderError as error:
                raise PartlyCreatedError(
                    str(error), resource.id, self._outputs(resource, resource.read_live())
                ) from error
            return resource.id, self._outputs(resource, resource.read_live())

    def read(self, call: Call) -> tuple[Properties, Properties] | None:
        resource = self._open(call, _UPDATE)
        with aws_errors():
            live = resource.read_live()
        if live is None:
            return None
        if not (call.inputs or call.state):
            return self._import(resource, live)
        return drifted(call.inputs, live), merge(call.state, self._outputs(resource, live))

    def _import(self, resource: Resource, live: Properties) -> tuple[Properties, Properties]:
        with aws_errors():
            inputs = {key: value for key, value in resource.imported(live).items() if value not in (None, [], {})}
        if tags := inputs.get("tags"):
            inputs["tagsAll"] = tags
        return inputs, merge(self._outputs(resource, {}) | inputs, live)

    def update(self, call: Call) -> Properties:
        resource = self._open(call, _UPDATE)
        with aws_errors():
            resource.update()
            if resource.changed("tagsAll"):
                resource.retag(resource.tags, sorted(set(resource.old.get("tagsAll", {})) - set(resource.tags)))
            return pick(call.state, self._kind.named_by or "") | self._outputs(resource, resource.read_live())

    def delete(self, call: Call) -> None:
        resource = self._open(call, _DELETE)

        def refusal() -> str | None:
            try:
                resource.delete()
            except ClientError as error:
                if error.response["Error"]["Code"] == "DependencyViolation":  # The real provider retries this one.
                    return str(error)
                if not is_not_found(error):
                    raise
            return None

        with aws_errors():
            resource.wait("deleted", refusal)

    def _open(self, call: Call, operation: int) -> Resource:
        if not self._kind.merges_tags_in_check:
            old = {"tagsAll": tags} if (tags := call.state.get("tagsAll")) else {}
            call = replace(call, inputs=self._with_all_tags(call.inputs), old_inputs=call.old_inputs | old)
        return self._kind(self._session, call, self._kind.minutes[operation] * MINUTE)

    def _with_all_tags(self, inputs: Properties) -> Properties:
        tags = inputs.get("tags", {})
        if not (self._kind.has_tags and (tags or self._session.default_tags)):
            return inputs
        return inputs | {"tagsAll": UNKNOWN if tags == UNKNOWN else self._session.default_tags | tags}

    def _outputs(self, resource: Resource, live: Properties | None) -> Properties:
        given = {key: value for key, value in resource.inputs.items() if key != _AUTO_NAMED}
        regional = {} if self._kind.service == "iam" else {"region": resource.region}
        return merge({**({"tagsAll": {}} if self._kind.has_tags else {}), **regional, **given}, live or {})


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):  # Nearly all of the provider's lists are sets.
        return len(one) == len(other) and all(item in other for item in one)
    if isinstance(one, dict) and isinstance(other, dict):
        return all(_same(one.get(key), other.get(key)) for key in {*one, *other})
    return bool(one == other or all(value in (None, [], {}) for value in (one, other)))


def _nest(path: str, value: Any) -> Properties:
    return dict(reduce(lambda inner, key: {key: inner}, reversed(path.split(".")), value))
