"""`python -m dtcore`."""

import sys

from dtcore.cli import main

if __name__ == "__main__":
    sys.exit(main())
