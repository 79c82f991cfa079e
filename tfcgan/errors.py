"""The one error that users are meant to see."""


class TfcganError(Exception):
    """Bad input or a failed run. The message is one line that names the cause."""


class DownloadError(TfcganError):
    """A source exists, but this machine cannot fetch it."""
