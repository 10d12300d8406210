"""Lines that stay in sight under Pulumi's live display, for a gate that waits for a person.

That display holds diagnostics back until the end, and cuts a row's message off at the terminal's edge. So the lines go
at the bottom of the terminal, outside its scrolling region. Without a live display, nothing is written.
"""

import contextlib
import os
import textwrap
import threading
from collections.abc import Sequence

from firstup.untrusted import printable

_SAVE, _RESTORE, _WHOLE_SCREEN, _ERASE_BELOW = "\x1b7", "\x1b8", "\x1b[r", "\x1b[J"
_BOLD, _PLAIN = "\x1b[1m", "\x1b[0m"
_LOCAL_MODES = 3

_lock = threading.Lock()
_pinned: dict[object, Sequence[str]] = {}
_height = 0


def pin(owner: object, lines: Sequence[str]) -> None:
    """Show `lines` in place of the owner's earlier ones. No lines unpins."""
    with _lock:
        if _pinned.get(owner, []) == list(lines):
            return
        _pinned[owner] = list(lines)
        with contextlib.suppress(OSError, ImportError):
            terminal = os.open("/dev/tty", os.O_WRONLY | os.O_NOCTTY)
            try:
                if _height or _has_live_display(terminal):
                    os.write(terminal, _repaint(os.get_terminal_size(terminal)).encode())
            finally:
                os.close(terminal)


def _has_live_display(terminal: int) -> bool:
    """Pulumi puts the terminal in raw mode for it, to read the arrow keys."""
    import termios

    return not termios.tcgetattr(terminal)[_LOCAL_MODES] & termios.ICANON


def _repaint(size: os.terminal_size) -> str:
    global _height
    lines = dict.fromkeys(printable(line) for lines in _pinned.values() for line in lines)
    width = max(size.columns - 1, 1)
    rows = [row for line in lines for row in textwrap.wrap(line, width, break_on_hyphens=False)][: size.lines // 2]
    text = f"{_SAVE}{_WHOLE_SCREEN}\x1b[{size.lines - _height + 1};1H{_ERASE_BELOW}{_RESTORE}" if _height else ""
    _height = len(rows)
    if not rows:
        return text
    last_free = size.lines - _height
    # Scroll until there is room under the cursor, which keeps its place in the display.
    text += "\x1bD" * _height + f"\x1b[{_height}A{_SAVE}\x1b[1;{last_free}r{_BOLD}"
    text += "".join(f"\x1b[{last_free + number};1H{row}\x1b[K" for number, row in enumerate(rows, 1))
    return text + _PLAIN + _RESTORE
