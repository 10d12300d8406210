"""Answers the API server's two questions: whose token is this, and may they do that?"""

import time

from firstup_sandbox.aws.calls import Json
from firstup_sandbox.aws.eks import access_policies
from firstup_sandbox.aws.eks.model import Cluster, Grant
from firstup_sandbox.aws.eks.tokens import BadTokenError, verify_token
from firstup_sandbox.token_lifetime import FRESH_REAL_SECONDS, LIFE_SECONDS, is_renewable

_PRINCIPAL = "canonicalArn"


def review(cluster: Cluster, asked: Json) -> Json:
    answer = _authenticate if asked["kind"] == "TokenReview" else _authorise
    return {"apiVersion": asked["apiVersion"], "kind": asked["kind"], "status": answer(cluster, asked["spec"])}


def _authenticate(cluster: Cluster, spec: Json) -> Json:
    world = cluster.world

    def age_of(signed_at: float) -> float:
        real_age = time.time() - signed_at
        if real_age < -LIFE_SECONDS:
            return -real_age
        if is_renewable(world.settings, spec["token"]):
            return real_age
        return 0 if real_age < FRESH_REAL_SECONDS else world.clock.since(signed_at)

    try:
        caller = verify_token(spec["token"], cluster.name, world.keyring.find, age_of)
    except BadTokenError as error:
        return _refuse(cluster, f"a token was refused: {error}")
    if (entry := _in_effect(cluster, cluster.entries.get(caller.principal))) is None:
        return _refuse(cluster, f"{caller.principal} has no access entry in effect")
    user = {
        "username": entry.description["username"].replace("{{SessionName}}", caller.arn.rpartition("/")[2]),
        "groups": entry.description["kubernetesGroups"],
        "extra": {_PRINCIPAL: [caller.principal]},
    }
    return {"authenticated": True, "user": user}


def _authorise(cluster: Cluster, spec: Json) -> Json:
    entry = cluster.entries.get(next(iter(spec.get("extra", {}).get(_PRINCIPAL, [])), ""))
    request = spec.get("resourceAttributes") or spec.get("nonResourceAttributes", {})
    grants = [grant for grant in list(entry.policies.values()) if _in_effect(cluster, grant)] if entry else []
    return {"allowed": any(access_policies.allows(grant.description, request) for grant in grants)}


def _in_effect(cluster: Cluster, grant: Grant | None) -> Grant | None:
    return grant if grant and grant.effective_at <= cluster.world.clock.now() else None


def _refuse(cluster: Cluster, reason: str) -> Json:
    # No hazard: a careful client retries a 401.
    cluster.world.journal.record(f"eks/authenticator/{cluster.name}", "unauthorized", reason=reason)
    return {"authenticated": False}
