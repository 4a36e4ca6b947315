"""The `isaforge` command."""

import signal
import sys

from ._native import run_command_line


def main() -> int:
    # Python's own handler would only run after the command has finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command_line(["isaforge", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
