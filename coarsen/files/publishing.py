"""Move a finished output from the work folder into place, so that no reader sees half of it.

First a plan of the moves is written. Until then the old output is untouched, and from then on any
run, on any machine, can finish the job. A replacement removes the old manifest before it touches
another file, and an addition leaves it. In both the new manifest comes last.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.files.folders import Folder
from coarsen.files.own_folders import MANIFEST

_PLAN = "publishing.json"


class Plan(NamedTuple):
    staged: str
    """The folder of the new files, within the work folder."""
    names: Sequence[str]
    """In the order in which they go into place."""
    stale: Sequence[str]
    """The old files that must go first."""


def publish(folder: Folder, work: Folder, plan: Plan) -> None:
    work.write(_PLAN, json.dumps(plan._asdict()).encode())
    _carry_out(folder, work, plan)


def is_publishing(work: Folder) -> bool:
    return work.size(_PLAN) is not None


def finish_publishing(folder: Folder, work: Folder) -> bool:
    """Finish what a stopped run has begun, and tell whether there was any such thing."""
    if plan := _read_plan(work):
        _carry_out(folder, work, plan)
    return plan is not None


def pending_files(work: Folder) -> dict[str, str]:
    """The hashes in the manifest that is about to come, or was when its run stopped."""
    plan = _read_plan(work)
    content = (work / plan.staged).read(MANIFEST) if plan else None
    return dict(json.loads(content)["files"]) if content else {}


def _carry_out(folder: Folder, work: Folder, plan: Plan) -> None:
    staged, last = work / plan.staged, plan.names[-1:]
    if all(staged.size(name) is not None for name in last):  # Or else all has moved already.
        folder.remove(name for name in plan.stale if name == MANIFEST)
        folder.remove(sorted(set(plan.stale) - set(plan.names)))
        # The parts come before the files at the top, which tell of them.
        folder.take(staged, (name for name in plan.names[:-1] if "/" in name))
        folder.take(staged, (name for name in plan.names[:-1] if "/" not in name))
        folder.take(staged, last)
    work.remove([_PLAN])


def _read_plan(work: Folder) -> Plan | None:
    if not (content := work.read(_PLAN)):  # A power cut can leave a renamed file empty.
        return None
    try:
        plan = Plan(**json.loads(content))
        # A folder may come from anyone, and its plan must not reach outside it.
        steps = set("/".join([plan.staged, *plan.names, *plan.stale]).split("/"))
        if steps.isdisjoint(("", "..")):
            return plan
    except (ValueError, TypeError, AttributeError):
        pass
    raise CoarsenError(f"{(work / _PLAN).label} is damaged. Delete {work.label}, and run again.")
