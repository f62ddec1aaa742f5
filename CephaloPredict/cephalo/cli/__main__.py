"""`python -m cephalo.cli`, for where no `cephalo` executable is installed."""

import sys

from cephalo.cli import main

if __name__ == "__main__":
    sys.exit(main())
