"""The `featfw` command. It parses, calls the Python API and prints."""

import gc
import os
import sys
import warnings


def main() -> None:
    """Run the command line, turning each failure that a user can act on into one line."""
    try:
        _prepare_process()
    except KeyboardInterrupt:  # It came before our own handler was in place.
        sys.exit(130)

    from featfw.cli.app import app
    from featfw.cli.console import say, show_log
    from featfw.cli.standard_streams import flush_output
    from featfw.support.errors import AmbiguousFolderError, FeatfwError, one_line

    show_log()
    try:
        try:
            app(prog_name="featfw")
        finally:
            flush_output()
    except BrokenPipeError:  # The reader, such as `head`, has seen all that it wants.
        sys.exit(1)
    except (FeatfwError, OSError, MemoryError) as error:
        if os.environ.get("FEATFW_DEBUG"):
            raise
        ambiguous = error if isinstance(error, AmbiguousFolderError) else None
        say(f"Error: {ambiguous.message(sys.argv[1:]) if ambiguous else one_line(error)}")
        sys.exit(1)
    finally:
        gc.freeze()  # Saves a last, slow collection.


def _prepare_process() -> None:
    from featfw.cli.standard_streams import prepare_streams
    from featfw.cli.stopping import stop_on_signals

    prepare_streams()
    stop_on_signals()
    # featfw runs its own threads; starting BLAS's would only slow the imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make a million objects on import, none of them garbage.
    gc.set_threshold(200_000)
    # Pillow warns of odd metadata and large images, which the loader deals with itself.
    warnings.filterwarnings("ignore", module=r"PIL\.")
