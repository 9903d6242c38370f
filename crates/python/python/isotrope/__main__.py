"""The `isotrope` command."""

import sys

from . import _native


def main() -> int:
    """Runs the command with the arguments of this process."""
    return _native.main(["isotrope", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
