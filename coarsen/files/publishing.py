"""Move a finished output from the work folder into place, so that no reader sees half of it.

Storing a plan of the moves is the one step that decides. Before it the old output is untouched.
After it any run, on any machine, can finish the job, and until then readers look through the plan
and see the new output. A bucket takes a plan only if it holds none, so two runs never move files
at once. A repository on the Hub needs no plan: it takes all the changes as one commit.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.files.folders import Folder, LocalFolder
from coarsen.files.remote import find_status, reaching

MANIFEST, PLAN = "manifest.json", "publishing.json"
WORK_FOLDERS = [f".coarsen-{kind}" for kind in ("work", "pack", "export", "lexicon", "topics")]
"""Each kind of output has its own, so that no run clears the unfinished work of another kind."""


class Plan(NamedTuple):
    staged: str
    """The folder of the new files, within the work folder."""
    names: Sequence[str]
    """The new files, with the manifest last."""
    stale: Sequence[str]
    """The old files that must go."""
    replaces: str | None = None
    """The hash of the manifest that the run started from."""
    run: str = ""
    """Tells two plans apart. Release 0.2.0 stored neither this nor `replaces`."""

    def applies_to(self, folder: Folder) -> bool:
        """Tell whether the folder's manifest is neither this plan's own nor another run's."""
        return not self.run or hash_manifest(folder) in (self.replaces, None)


def hash_manifest(folder: Folder) -> str | None:
    content = folder.read(MANIFEST)
    return None if content is None else sha256(content).hexdigest()


def publish(folder: Folder, work: Folder, plan: Plan, claim_turn: Callable[[str], bool]) -> bool:
    """Store a plan and carry it out. Return False, with nothing changed, if another run won."""
    if not work.create(PLAN, json.dumps(plan._asdict()).encode()):
        return False
    if is_first := plan.applies_to(folder) and claim_turn(plan.staged):
        _move_files(folder, work / plan.staged, plan)
    _remove_plan(work, plan)
    return is_first


def finish_publishing(folder: Folder, work: Folder) -> bool:
    """Finish what a stopped run has begun, and tell whether there was any such thing."""
    if (plan := _read_plan(work)) is None:
        return False
    staged = work / plan.staged
    # On a disk the files leave one by one. In a bucket they stay, unless another run cleared them.
    needed = plan.names[-1:] if isinstance(folder, LocalFolder) else plan.names
    if needed and plan.applies_to(folder) and staged.sizes().keys() >= set(needed):
        _move_files(folder, staged, plan)
    _remove_plan(work, plan)
    return True


def _move_files(folder: Folder, staged: Folder, plan: Plan) -> None:
    # On a disk a reader notes a change by the manifest, so it goes first. In a bucket a reader
    # checks hashes, and a slow second run that finishes the same plan could delete the new one.
    if isinstance(folder, LocalFolder) and MANIFEST in plan.names:
        folder.remove([MANIFEST])
    folder.remove(sorted(set(plan.stale) - set(plan.names)))
    # The parts come before the files at the top, which tell of them.
    folder.take(staged, (name for name in plan.names[:-1] if "/" in name))
    folder.take(staged, (name for name in plan.names[:-1] if "/" not in name))
    folder.take(staged, plan.names[-1:])


def _remove_plan(work: Folder, plan: Plan) -> None:
    if _read_plan(work) == plan:  # Another run may have finished it, and stored its own.
        work.remove([PLAN])


def _read_plan(work: Folder) -> Plan | None:
    if (content := work.read(PLAN)) is None:
        return None
    with suppress(ValueError, TypeError, AttributeError):
        # A power cut can leave a renamed file empty.
        plan = Plan(**json.loads(content)) if content else Plan("none", [], [])
        # A folder may come from anyone, and its plan must not reach outside it.
        if {"", ".."}.isdisjoint("/".join([plan.staged, *plan.names, *plan.stale]).split("/")):
            return plan
    raise CoarsenError(f"{(work / PLAN).label} is damaged. Delete {work.label}, and run again.")


def view_published(folder: Folder) -> Folder:
    """Return a folder for reading, as it will be once any plan in it has been carried out."""
    for name in WORK_FOLDERS[:2]:  # Those of a data set and of packed rows.
        with suppress(CoarsenError, PermissionError):  # A server may refuse hidden names.
            if (plan := _read_plan(folder / name)) and plan.names and plan.applies_to(folder):
                return PendingFolder(folder, folder / name / plan.staged, plan)
    return folder


class PendingFolder(Folder):
    """A folder whose new files are read from the work folder until they have left it."""

    def __init__(self, folder: Folder, staged: Folder, plan: Plan) -> None:
        self.location, self.label = folder.location, folder.label
        self._folder, self._staged = folder, staged
        self._new, self._gone = set(plan.names), set(plan.stale) - set(plan.names)

    def __truediv__(self, name: str) -> Folder:
        return self._folder / name

    def find_holder(self, name: str) -> Folder:
        """Return the folder that holds a file just now."""
        is_staged = name in self._new and self._staged.size(name) is not None
        return self._staged if is_staged else self._folder

    def entries(self) -> list[str]:
        return self._folder.entries()

    def size(self, name: str) -> int | None:
        return self.find_holder(name).size(name)

    def open(self, name: str) -> BinaryIO:
        with suppress(FileNotFoundError):
            return self.find_holder(name).open(name)
        return self._folder.open(name)

    def read(self, name: str) -> bytes | None:
        return self.find_holder(name).read(name) or self._folder.read(name)

    def files_in(self, subfolders: Iterable[str]) -> list[str]:
        return [name for name in self._folder.files_in(subfolders) if name not in self._gone]


def commit_to_hub(
    folder: Folder, files: Mapping[str, Path], stale: Sequence[str], check: Callable[[], None]
) -> bool:
    """Change a folder on the Hub by one commit on top of what `check` saw. Tell if it worked."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete

    with reaching(str(folder.location)) as (system, path):
        api, repository, top = _open_repository(system, path)
        for _ in range(3):  # A commit elsewhere in the repository is no reason to give up.
            head = api.repo_info(**repository).sha
            check()
            changes: list[Any] = [CommitOperationAdd(top + name, files[name]) for name in files]
            changes += [CommitOperationDelete(top + name) for name in stale if name not in files]
            try:
                message = f"Write {top or 'the files'} with coarsen"
                api.create_commit(
                    **repository, operations=changes, commit_message=message, parent_commit=head
                )
                break
            except Exception as error:
                if find_status(error) not in (409, 412):
                    raise
        else:
            return False
    if ignored := sorted(files.keys() - folder.sizes().keys()):
        raise CoarsenError(
            f"{folder.label} lacks {ignored[0]}, which the Hub has left out. Take it out of the "
            "repository's .gitignore, and run again with --force."
        )
    return True


def check_hub_writable(folder: Folder) -> None:
    """Raise unless the repository exists and takes an upload. Nothing is stored."""
    from huggingface_hub import CommitOperationAdd

    with suppress(FileNotFoundError), reaching(str(folder.location)) as (system, path):
        api, repository, top = _open_repository(system, path)
        api.preupload_lfs_files(**repository, additions=[CommitOperationAdd(top + MANIFEST, b"")])
        return
    raise CoarsenError(
        f"{folder.label} cannot be written: its repository or branch does not exist. "
        "Create it on the Hub first, where you choose whether it is private."
    )


def _open_repository(system: Any, path: str) -> tuple[Any, dict[str, str], str]:
    """Return the Hub's client, the arguments that name the repository, and the folder's prefix."""
    from huggingface_hub import HfApi

    place = system.resolve_path(path)
    repository = {key: getattr(place, key) for key in ("repo_id", "repo_type", "revision")}
    return HfApi(system.endpoint, system.token), repository, f"{place.path_in_repo}/".lstrip("/")
