"""The secret that keys a data set's hashes and seals its history, and is never in its folder.

Without it, anyone with the folder could test a list of names against what was masked, or read what
a filter has refused. A first build derives it from the unmasked inputs, so that its bytes stay
reproducible.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b, file_digest
from io import BufferedReader
from pathlib import Path
from typing import cast

from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot

VARIABLE = "COARSEN_KEY"


@dataclass(frozen=True)
class Secret:
    text: str = field(repr=False)
    """As the variable or the file has it."""

    @property
    def key(self) -> bytes:
        return blake2b(os.fsencode(self.text), digest_size=32).digest()

    @property
    def seal(self) -> bytes:
        return blake2b(b"seal", digest_size=64, key=self.key).digest()

    @property
    def digest(self) -> str:
        """What the manifest knows it by."""
        return blake2b(b"digest", digest_size=8, key=self.key).hexdigest()

    def save(self) -> list[str]:
        """Keep it for this user's later appends. Return a note if that cannot be done."""
        if self == _read_variable():
            return []
        try:
            (path := _locate(self.digest)).parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(f"{self.text}\n")
        except (OSError, RuntimeError) as error:
            return [
                f"The key for later appends could not be saved ({error}). To append, build with "
                f"{VARIABLE} set to a long random text, or point XDG_STATE_HOME at another folder."
            ]
        return []


def hash_input(file: InputFile) -> bytes:
    """Return a hash that does not follow from the SHA-256 in the manifest."""
    with file.opened() as stream:
        return file_digest(cast(BufferedReader, stream), blake2b).digest()


def seals_history(settings: Settings) -> bool:
    """Whether these settings may refuse text, which `history/` must then keep encrypted."""
    return bool(settings.filter or settings.exclude)


def choose_secret(
    old: Snapshot[Manifest] | None,
    unmasked: Callable[[], Iterable[bytes]],
    first_inputs: Callable[[], Iterable[bytes]] = tuple,
) -> Secret:
    """Return the old data set's secret, or else the user's, or one made of what is `unmasked`.

    `first_inputs` gives the hashes of the first build's inputs, if those are still at hand.
    """
    if old and (digest := old.manifest.key_digest):
        for secret in _list_candidates(digest, first_inputs):
            if secret and secret.digest == digest:
                return secret
        if old.manifest.joins:  # With no joined messages, nothing depends on it.
            raise CoarsenError(
                f"{old.label} is masked or filtered, and its key is not here. Copy the file "
                f"~/.local/state/coarsen/keys/{digest} from the machine that built it, or set "
                f"{VARIABLE} to the text in that file, or as it was set there. A copy without "
                "history/ can be rebuilt without the key."
            )
    return _read_variable() or _derive(unmasked())


def _list_candidates(
    digest: str, first_inputs: Callable[[], Iterable[bytes]]
) -> Iterator[Secret | None]:
    yield _read_variable()
    with suppress(OSError, RuntimeError, ValueError):
        yield Secret(_locate(digest).read_text("ascii").strip())
    yield _derive(first_inputs())


def _derive(parts: Iterable[bytes]) -> Secret:
    return Secret(blake2b(b"".join(parts), digest_size=32).hexdigest())


def _read_variable() -> Secret | None:
    return Secret(text) if (text := os.environ.get(VARIABLE, "").strip()) else None


def _locate(digest: str) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state, "coarsen", "keys", digest)
