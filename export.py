"""The same as `tfcgan export`."""

import sys

from tfcgan.cli import main

if __name__ == "__main__":
    sys.exit(main(["export", *sys.argv[1:]]))
