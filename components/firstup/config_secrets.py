"""Secure values inside a config object. The engine passes them as plain text, and says only that there are some."""

import re
from collections.abc import Mapping
from typing import Any

import pulumi

from firstup.errors import ConfigError, Problem
from firstup.spec.limits import Path, leaves, with_leaves
from firstup.spec.spelling import squeezed

# Where a secret could plausibly stand, for when the stack's file cannot tell.
FREE_FORM_KEYS = (
    "values",
    "env",
    "args",
    "tags",
    "labels",
    "user_data",
    "private_key",
    "kubelet_args",
    "patches",
    "data",
    "stringData",
)
_FREE_FORM = {squeezed(key) for key in FREE_FORM_KEYS}


def secrets_in(description: Mapping[str, Any], stored: Any, *, has_other_source: bool) -> dict[Path, Any]:
    """The values that are, or may be, secret. `stored` is the description as the stack's file has it."""
    in_file, given = dict(leaves(stored)), dict(leaves(description))
    secure = {path[:-1] for path in in_file if path[-1:] == ("secure",)}
    # The file tells all only if it is this config's one source. Under --config-file it may have the same keys.
    texts = {path: value for path, value in given.items() if isinstance(value, str) and path not in secure}
    is_same = given.keys() <= secure | in_file.keys() and all(str(in_file[path]) == texts[path] for path in texts)
    is_whole = secure and is_same and not has_other_source
    return {
        path: value
        for path, value in given.items()
        if path in secure or (not is_whole and isinstance(value, str) and _is_suspect(path))
    }


def concealed(description: Mapping[str, Any], secrets: Mapping[Path, Any]) -> dict[str, Any]:
    return dict(with_leaves(description, {path: pulumi.Output.secret(value) for path, value in secrets.items()}))


def redacted(error: ConfigError, secrets: Mapping[Path, Any]) -> ConfigError:
    """Some messages quote a range or a name, in its usual spelling."""
    words = {word for value in secrets.values() if len(word := str(value).strip().removesuffix(".")) > 2}
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)" if words else "(?!)", re.IGNORECASE)
    return ConfigError([Problem(one.path, pattern.sub("[secret]", one.message)) for one in error.problems])


def _is_suspect(path: Path) -> bool:
    keys = [squeezed(str(step)) for step in path]
    # The second step is a name that the user chose, such as a pool's.
    is_named = keys[0] in ("nodepools", "addons", "accessentries", "fargateprofiles")
    is_free_form = not _FREE_FORM.isdisjoint(keys[2:] if is_named else keys) and keys[2:3] != ["selectors"]
    return keys == ["kubeconfig"] or is_free_form
