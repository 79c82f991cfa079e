"""Writing files so that a crash leaves the old one or the new one, never half of either."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfcgan.errors import TfcganError

if TYPE_CHECKING:
    import numpy as np

DRAFT = ".draft-"


def is_url(place: str | Path) -> bool:
    return str(place).lower().startswith(("http://", "https://"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(DRAFT + path.name)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cached(kind: str, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """An array from the user's cache folder, which may be emptied or unwritable."""
    import numpy as np  # `tfcgan --help` does without it

    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = home / "tfcgan" / kind / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path, allow_pickle=False)
    array = compute()
    with suppress(OSError), replacing(path) as draft:
        np.save(draft, array)
    return array


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise TfcganError(f"{path} is damaged: {error}") from error


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n")
