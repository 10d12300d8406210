"""Private copies of a project's settings, so that Pulumi writes no salt or config into the user's files.

Files are edited as YAML nodes, never as values, so that `1.30` reaches Pulumi as the user wrote it.
"""

import base64
import fcntl
import hashlib
import os
import re
from functools import cache
from pathlib import Path

import yaml

from firstup_sandbox.layout import PASSPHRASE, Settings

SECRET_PLACEHOLDER = "sandbox-placeholder"
_SALT = b"firstup."
_PULUMI_KEY_ROUNDS = 1_000_000


class ProjectCopy:
    def __init__(self, settings: Settings, project_file: Path) -> None:
        self._original = project_file
        self._folder = settings.folder("projects", _digest(os.fsencode(project_file)))

    def refresh(self) -> dict[Path, Path]:
        """Bring the copies up to date, and return which file to mount over which."""
        project = _parse(self._original)
        if project is None:
            return {}  # Pulumi says what is wrong with it, and stops.
        home = self._original.parent
        with (self._folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            stacks = home / _text(_get(project, "stackConfigDir"))
            for stack in stacks.glob("Pulumi.*.y*ml"):
                self.import_stack(stack)
            _drop(project, "backend")
            _set(project, "stackConfigDir", os.path.relpath(self._folder, home))
            options = _get(_get(project, "runtime"), "options")
            # The engine would make the missing venv in the user's folder, with nothing to install from.
            if isinstance(options, yaml.MappingNode) and not (home / _text(_get(options, "virtualenv"))).exists():
                _drop(options, "virtualenv")
            text = yaml.serialize(project)
            copy = self._folder / f"project-{_digest(text.encode())}"
            if not copy.exists():
                copy.write_text(text)
        return {self._original: copy}

    def import_stack(self, original: Path) -> Path:
        """Copy a stack's file when it is new or was edited. Until then, what `pulumi config set` wrote stays."""
        copy, seen = self._folder / original.name, self._folder / f"{original.name}.seen"
        content = original.read_bytes()
        if seen.exists() and seen.read_bytes() == content and copy.exists():
            return copy
        if (stack := _parse(original)) is None:
            copy.write_bytes(content)
        else:
            _drop(stack, "encryptionsalt", "secretsprovider", "encryptedkey")
            salt = _text(_get(_parse(copy), "encryptionsalt")) if copy.exists() else ""
            if secure := _secure_values(stack):
                salt = salt or f"v1:{_base64(_SALT)}:{_encrypt('pulumi', _SALT)}"
                for node in secure:
                    _set(node, "secure", _encrypt(SECRET_PLACEHOLDER, base64.b64decode(salt.split(":")[1])))
            if salt:
                _set(stack, "encryptionsalt", salt)
            copy.write_text(yaml.serialize(stack))
        seen.write_bytes(content)
        return copy

    def runtime(self) -> str:
        runtime = _get(_parse(self._original), "runtime")
        return _text(_get(runtime, "name") or runtime)

    def is_first_use(self) -> bool:
        """True once in a run."""
        was_used = (mark := self._folder / "used").exists()
        mark.touch()
        return not was_used

    def aws_profiles(self) -> set[str]:
        files = [self._original, *self._folder.glob("Pulumi.*.y*ml")]
        nodes = (_get(_get(_parse(file), "config"), "aws:profile") for file in files)
        return {_text(_get(node, "value") or node) for node in nodes} - {""}


def _parse(file: Path) -> yaml.MappingNode | None:
    try:
        node = yaml.compose(file.read_bytes(), yaml.SafeLoader)
    except yaml.YAMLError:
        return None
    return node if isinstance(node, yaml.MappingNode) else None


def _get(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def _drop(node: yaml.MappingNode, *keys: str) -> None:
    node.value = [pair for pair in node.value if pair[0].value not in keys]


def _set(node: yaml.MappingNode, key: str, text: str) -> None:
    _drop(node, key)
    node.value.append(tuple(yaml.ScalarNode("tag:yaml.org,2002:str", part) for part in (key, text)))


def _secure_values(node: yaml.Node) -> list[yaml.MappingNode]:
    if isinstance(node, yaml.SequenceNode):
        return [found for item in node.value for found in _secure_values(item)]
    if not isinstance(node, yaml.MappingNode):
        return []
    if len(node.value) == 1 and re.fullmatch(r"\S{8,}", _text(_get(node, "secure"))):
        return [node]
    return [found for _, value in node.value for found in _secure_values(value)]


def _encrypt(text: str, salt: bytes) -> str:
    """As Pulumi's passphrase provider does."""
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = os.urandom(12)
    return f"v1:{_base64(nonce)}:{_base64(AESGCM(_key(salt)).encrypt(nonce, text.encode(), None))}"


@cache
def _key(salt: bytes) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", PASSPHRASE.encode(), salt, _PULUMI_KEY_ROUNDS)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
