"""Text from users and servers must not drive a terminal, or turn the text around it backwards."""


def printable(message: str) -> str:
    """A message keeps its line breaks."""
    return "\n".join(inert(line, " ") for line in message.split("\n"))


def inert(name: str, mark: str = "\N{REPLACEMENT CHARACTER}") -> str:
    """A name stays on one line, with a mark for each character that was left out."""
    return "".join(char if char.isprintable() else mark for char in name)
