"""The one error that users are meant to see."""

from collections.abc import Sequence


class TfcganError(Exception):
    """Bad input or a failed run. The message is one line that names the cause."""


class DownloadError(TfcganError):
    """A source exists, but this machine cannot fetch it."""


def some(items: Sequence[str], shown: int = 3) -> str:
    """A list that fits in a message."""
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more
