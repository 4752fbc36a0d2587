"""Making sure that Ctrl-C reaches a Python caller as a `KeyboardInterrupt`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def keeping_interrupts() -> Iterator[None]:
    """End in `KeyboardInterrupt` if Ctrl-C is pressed in the block, whatever became of it there.

    Numba's compiler and the imports of C extensions can swallow the interrupt or turn it into
    another error, which would then be blamed on a plugin. This also serves as a decorator.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield  # Ctrl-C does not come to this thread, or the program has its own use for it.
        return
    interrupt = None

    def note_and_raise(_number: int, _frame: FrameType | None) -> None:
        nonlocal interrupt
        interrupt = KeyboardInterrupt()
        raise interrupt

    try:
        signal.signal(signal.SIGINT, note_and_raise)
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if interrupt:
            raise interrupt from None
