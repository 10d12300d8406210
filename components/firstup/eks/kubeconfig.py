"""The kubeconfig of an EKS cluster: no token in it, only the command that makes one."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from pydantic import Field

from firstup._pulumi import project
from firstup.errors import ConfigError
from firstup.spec import Args, Input
from firstup.spec.iam import RoleArn
from firstup.spec.values import Text, TextMap

if TYPE_CHECKING:
    from firstup.eks.dicts import KubeconfigArgsDict

Identity = Mapping[str, Any]

_AWS = "aws"
_SAME_FOR_ANY_USER = ("region", "stsRegion", "endpoints", "customCaBundle", "useFipsEndpoint")
_FILES = {"sharedConfigFiles": "AWS_CONFIG_FILE", "sharedCredentialsFiles": "AWS_SHARED_CREDENTIALS_FILE"}
_KEYS = {"accessKey": "AWS_ACCESS_KEY_ID", "secretKey": "AWS_SECRET_ACCESS_KEY", "token": "AWS_SESSION_TOKEN"}
_BEYOND_GET_TOKEN = ("externalId", "sourceIdentity", "tags")


class KubeconfigArgs(Args):
    """How the kubeconfig of an EKS cluster authenticates.

    By default it runs `aws eks get-token` with the AWS provider's profile and role.

    Example:
        ```python
        firstup.KubeconfigArgs(profile="deployer")
        ```
    """

    command: str = _AWS
    """The program that the kubeconfig runs to get a token."""
    args: list[Input[Text]] | None = None
    """The arguments of `command`, in place of `eks get-token ...`. firstup fills in `{cluster_name}` and `{region}`."""
    env: TextMap = Field(default_factory=dict)
    """More environment variables for `command`."""
    profile: Input[str] | None = None
    """The AWS profile with which the kubeconfig and the gates authenticate to Kubernetes. The default is the AWS
    provider's profile."""
    role_arn: Input[RoleArn] | None = None
    """The IAM role with which the kubeconfig and the gates authenticate to Kubernetes. The default is the AWS
    provider's role."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KubeconfigArgsDict]) -> None: ...


def require_command(settings: KubeconfigArgs, where: str) -> None:
    if not project.plugins_can_run(settings.command):
        install = "Install the AWS CLI" if settings.command == _AWS else "Install it"
        raise ConfigError.at(
            f"{where}.kubeconfig.command",
            f"`{settings.command}` is not on PATH, and the Kubernetes provider runs it to sign in. "
            f"{install} outside the project's virtualenv, or name another command here.",
        )


def kubernetes_user(provider: Identity, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Whom the kubeconfig signs in as. Gates use the same identity, so that they prove its access."""
    user = dict(provider)
    if settings["profile"]:
        user = {key: provider[key] for key in (*_SAME_FOR_ANY_USER, *_FILES) if key in provider}
        user["profile"] = settings["profile"]
    if settings["role_arn"]:
        user["assumeRoles"] = [{"roleArn": settings["role_arn"]}]
    return user


def require_expressible(user: Identity, settings: Mapping[str, Any], where: str) -> None:
    """Refuse an identity that `aws eks get-token` would silently get wrong."""
    roles, web = user.get("assumeRoles", []), user.get("assumeRoleWithWebIdentity", {})
    is_beyond = (
        len(roles) > 1 or "webIdentityToken" in web or any(key in role for role in roles for key in _BEYOND_GET_TOKEN)
    )
    if is_beyond and settings["args"] is None and settings["command"] == _AWS:
        raise ConfigError.at(
            f"{where}.kubeconfig",
            "the AWS provider uses a role chain, an external ID, session tags or an inline web token, which "
            "`aws eks get-token` cannot be told. Put them in an AWS profile and set `profile` here, or set `command`.",
        )


def render(cluster: Mapping[str, str], user: Identity, settings: Mapping[str, Any], *, with_keys: bool) -> str:
    """`with_keys` passes on an AWS provider's static keys: for firstup's own providers, never for the output."""
    name, context = cluster["name"], cluster["arn"]
    if settings["args"] is None:
        args = ["eks", "get-token", "--cluster-name", name, "--region", user["region"], "--output", "json"]
        if "profile" in user and "accessKey" not in user:
            # As a flag it beats keys in the environment, as the provider's `profile` does.
            args += ["--profile", user["profile"]]
        args += [part for role in user.get("assumeRoles", [])[-1:] for part in ("--role-arn", role["roleArn"])]
    else:
        args = [arg.replace("{cluster_name}", name).replace("{region}", user["region"]) for arg in settings["args"]]
    env = {**_environment(user, with_keys), **settings["env"]}
    login = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": settings["command"],
        "args": args,
        "env": [{"name": key, "value": value} for key, value in sorted(env.items())],
    }
    server = {"server": cluster["endpoint"], "certificate-authority-data": cluster["authority"]}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": context,
        "clusters": [{"name": context, "cluster": server}],
        "contexts": [{"name": context, "context": {"cluster": context, "user": context}}],
        "users": [{"name": context, "user": {"exec": login}}],
    }
    return json.dumps(config, indent=2)


def _environment(user: Identity, with_keys: bool) -> dict[str, str]:
    env = {variable: user[key][-1] for key, variable in _FILES.items() if key in user}
    if web := user.get("assumeRoleWithWebIdentity"):
        env["AWS_ROLE_ARN"] = web["roleArn"]
        if "webIdentityTokenFile" in web:
            env["AWS_WEB_IDENTITY_TOKEN_FILE"] = web["webIdentityTokenFile"]
    if with_keys and "accessKey" in user:
        # An empty session token masks one that the shell has for another identity.
        env |= {variable: user.get(key, "") for key, variable in _KEYS.items()}
    return env
