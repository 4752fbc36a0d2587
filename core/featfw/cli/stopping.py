"""Ending the command at once on Ctrl-C or SIGTERM.

No `KeyboardInterrupt` is raised, because imports and Numba's compiler can swallow one, and because
unwinding would wait for threads that are inside LIBSVM.
"""

import os
import signal
import socket
import threading
from typing import NoReturn

from featfw.support import leftovers

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ERASE_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"

bar_showing = threading.Event()
"""Set while a progress bar occupies the terminal's last line and hides its cursor."""

_stopping = threading.RLock()


def stop_on_signals() -> None:
    """From now on, let either signal remove unfinished files and end the process."""
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # A shell's background jobs ignore Ctrl-C.
            signal.signal(number, _stop)
    # Python calls a handler only once the main thread is back from compiled code, which can take
    # minutes. It writes the signal's number to this socket at once, so a thread waits there too.
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    threading.Thread(target=_await_signal, args=(receiver,), daemon=True).start()


def _await_signal(receiver: socket.socket) -> None:
    while True:
        if receiver.recv(1)[0] in _SIGNALS:
            _stop()


def _stop(*_: object) -> NoReturn:
    # Whichever thread comes second waits here, so the main thread starts no further file.
    with _stopping:
        try:
            leftovers.remove_all()
            tidying = _ERASE_LINE_AND_SHOW_CURSOR if bar_showing.is_set() else b""
            os.write(2, tidying + b"Stopped.\n")  # `sys.stderr` may be in the middle of a write.
        finally:
            os._exit(128 + signal.SIGINT)
