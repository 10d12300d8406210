"""What the journal says when a Kubernetes plugin fails. Its message can quote a secret input, and so stays out."""

import re

from firstup_sandbox.core.world import World
from firstup_sandbox.plugins.provider import Call


def note(world: World, call: Call, event: str, hazard: str, reason: str) -> None:
    subject = f"kubernetes/{call.type.rpartition(':')[2]}/{call.name}"
    world.journal.record(subject, event, hazard=hazard, reason=reason)


def note_refusal(world: World, call: Call, message: str, reason: str) -> None:
    if webhook := re.search(r'failed calling webhook \\?"([\w.-]+)', message):
        note(world, call, "refused", "webhook-not-answering", f"the webhook {webhook[1]} does not answer")
    else:
        note(world, call, "refused", "object-refused", reason)
