"""`python -m tfcgan`."""

import sys

from tfcgan.cli import main

sys.exit(main())
