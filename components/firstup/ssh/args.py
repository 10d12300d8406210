"""How to sign in to hosts."""

from typing import TYPE_CHECKING, Annotated, Any, Unpack

from pydantic import AfterValidator, Field

from firstup.dns.values import NameServer
from firstup.spec import Args, Input
from firstup.spec.values import Positive, matching
from firstup.ssh import keys

if TYPE_CHECKING:
    from firstup.ssh.dicts import JumpHostArgsDict, SshArgsDict


def _usable(text_or_path: str) -> str:
    keys.private_key(text_or_path)
    return text_or_path


Address = NameServer
Port = Annotated[Positive, Field(le=65535)]
User = Annotated[str, matching(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}", "a user's name, like ubuntu")]
HostKey = Annotated[str, AfterValidator(lambda line: keys.show(keys.public_key(line)))]
PrivateKey = Annotated[str, AfterValidator(_usable)]


class JumpHostArgs(Args):
    """An SSH jump host, through which firstup reaches all other hosts.

    The short form is `user@address`, or only the address.

    Example:
        ```python
        firstup.JumpHostArgs(address="bastion.example.com", user="admin")
        ```
    """

    address: Input[Address]
    """The jump host's DNS name or IP address."""
    user: Input[User] | None = None
    """The SSH user on the jump host. The default is `ssh.user`."""
    port: Port = 22
    """The jump host's SSH port."""
    host_key: Input[HostKey] | None = None
    """The jump host's public SSH key, like `ssh-ed25519 AAAA...`. By default firstup pins the key that it sees on first
    contact."""
    private_key: Input[PrivateKey] | None = None
    """The private key for the jump host, as its contents or as a file's path. The default is the key for the other
    hosts."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[JumpHostArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        if not isinstance(shorthand, str):
            return shorthand
        user, _, address = shorthand.rpartition("@")
        return {"address": address, "user": user or None}


class SshArgs(Args):
    """How firstup authenticates over SSH to the hosts of a kubeadm cluster.

    Example:
        ```python
        firstup.SshArgs(user="root", jump="admin@bastion.example.com")
        ```
    """

    user: Input[User] = "ubuntu"
    """The SSH user, who must be `root` or able to run `sudo` without a password."""
    private_key: Input[PrivateKey] | None = None
    """A private key with no passphrase, as its contents or as a file's path. By default firstup creates a key on EC2,
    and elsewhere uses the keys of the SSH agent and those in `~/.ssh`."""
    jump: JumpHostArgs | None = None
    """A jump host through which firstup reaches all other hosts."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[SshArgsDict]) -> None: ...
