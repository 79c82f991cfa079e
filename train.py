"""The same as `tfcgan train`."""

import sys

from tfcgan.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
