"""The one error that users are meant to see."""

import codecs
import re
from collections.abc import Sequence


class TfcganError(Exception):
    """Bad input or a failed run. The message is one line that names the cause."""


class DownloadError(TfcganError):
    """A source exists, but this machine cannot fetch it."""


class RequestError(TfcganError):
    """A model or its server refused a request. `status` is the HTTP code."""

    def __init__(self, message: str, status: int = 400) -> None:
        # A graph's own message arrives wrapped in node names, and with C's escapes.
        if check := re.search(r"assertion failed: \[(.*)\]", message):
            message = codecs.escape_decode(check[1])[0].decode(errors="replace")
        super().__init__(message)
        self.status = status


class NoFaceError(TfcganError):
    """The model edits faces, and the photo shows none."""


def some(items: Sequence[str], shown: int = 3) -> str:
    """A list that fits in a message."""
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more
