"""Tell whether an output folder holds already what a run of `build` or `pack` would write."""

from collections.abc import Callable

from coarsen.core.errors import CoarsenError
from coarsen.files.output import Output
from coarsen.store.layout import MANIFEST
from coarsen.store.snapshot import Kind


def find_up_to_date(
    output: Output,
    parse: Callable[[bytes, str], Kind],
    list_changes: Callable[[Kind], list[str]],
    *,
    force: bool,
) -> Kind | None:
    """Return the folder's manifest if nothing has changed. To replace another takes `force`.

    `list_changes` says in words how this run differs from the one that wrote a manifest.
    """
    if not output.is_taken():
        return None
    try:
        manifest = parse(output.folder.read(MANIFEST) or b"", output.label)
    except CoarsenError:
        faults = [f"its {MANIFEST} is missing, damaged or of a newer format"]
    else:
        faults = list_changes(manifest) or output.faults(
            manifest.files, manifest.sizes, thorough=force
        )
        if not faults:
            output.clear_work()
            return manifest
    output.allow_replacing(faults, force=force)
    return None
