"""The ``mendov`` command."""

import signal
import sys

from . import _native


def main() -> None:
    # The command tidies up after Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(sys.argv))


if __name__ == "__main__":
    main()
