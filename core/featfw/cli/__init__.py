"""The `featfw` command. It parses, calls the Python API and prints."""

import gc
import os
import signal
import sys
import warnings
from typing import NoReturn


def main() -> None:
    """Run the command line, turning each failure that a user can act on into one line."""
    # featfw runs its own threads; starting BLAS's would only slow the imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make a million objects on import, none of them garbage.
    gc.set_threshold(200_000)
    # Pillow warns of odd metadata and large images, which the loader deals with itself.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from featfw.cli.app import app
    from featfw.cli.console import say, show_log
    from featfw.support.errors import FeatfwError, one_line

    show_log()
    try:
        app(prog_name="featfw")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:  # How Typer ends on Ctrl-C.
            _stop_now()
        raise
    except KeyboardInterrupt:
        _stop_now()
    except (FeatfwError, OSError, MemoryError) as error:
        if os.environ.get("FEATFW_DEBUG"):
            raise
        say(f"Error: {one_line(error)}")
        sys.exit(1)
    finally:
        gc.freeze()  # Saves a last, slow collection.


def _stop_now() -> NoReturn:
    """Outputs are already cleaned up. Do not wait for threads that are inside LIBSVM."""
    print("Stopped.", file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(128 + signal.SIGINT)
