"""Every Python process that a test starts imports this. They are short-lived, and half of what they do is to load SDKs,
whose millions of objects the garbage collector would walk again and again, and once more at the exit."""

import atexit
import gc

gc.set_threshold(500_000)
atexit.register(gc.freeze)
