"""Shell scripts for the hosts. Their text is fixed: values reach them as arguments or on standard input."""

from importlib import resources

_WITH_SHARED_PART = ("install", "containerd", "containerd_config", "containerd_state")


def script(name: str) -> str:
    parts = ["shared", name] if name in _WITH_SHARED_PART else [name]
    return "\n".join(resources.files(__name__).joinpath(f"{part}.sh").read_text() for part in parts)
