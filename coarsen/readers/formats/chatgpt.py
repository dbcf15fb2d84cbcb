"""Read ChatGPT's `conversations.json`.

A conversation is a tree, since its messages can be edited and answered anew. The dialogue is what
ChatGPT shows of it: the visible messages on the branch that ends at `current_node`.

Citation marks go, and the summary of a reply's thinking is its reasoning. Other branches, custom
instructions, and the calls and results of ChatGPT's own tools are counted and left out.
"""

import re
from collections import Counter
from collections.abc import Iterator

from coarsen.core.corpora import CHAT
from coarsen.core.messages import ASSISTANT, KEPT, ROLES, TOOL, Row
from coarsen.core.report import ATTACHMENTS
from coarsen.core.terminal import quoted
from coarsen.readers.containers.json_files import (
    Object,
    field,
    object_list,
    read_objects,
    text_field,
    whole_characters,
)
from coarsen.readers.dialogues import within_limit
from coarsen.readers.fields import as_text, getter
from coarsen.readers.format import JSON, Companions, Format, Found
from coarsen.readers.formats.services import MEDIA
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import time_if_clear

OFF_BRANCH = "messages off the current branch"
HIDDEN = "hidden messages and uses of tools"

# Characters for private use open, divide and close what ChatGPT shows as a link or a widget.
_LABEL = re.compile(
    '\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)"|url\ue202([^\ue200-\ue202]*+))'
    "[^\ue200\ue201]*\ue201"
)
_CITATION = re.compile(
    " ?\ue200[^\ue200\ue201]*\ue201|[\ue203-\ue206]|【[\\d:]+†[^【】]*】"
    r"| ?(?:&#8203;)?(?::{1,2}contentReference\[oaicite:\d+\]\{index=\d+\}|`*【oaicite:\d+】`*)"
    "(?:&#8203;)?"
)


def _read(source: Source) -> Found:
    kept = {KEPT + name: getter((path,)) for name, path in source.options.kept}
    for number, conversation in read_objects(source):
        left_out: Counter[str] = Counter()
        try:
            rows = list(_parse(conversation, source, left_out))
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        for reason, count in left_out.items():
            source.report.leave_out(reason, count=count)
        shared = {name: as_text(get(conversation)) for name, get in kept.items()}
        yield from within_limit(source, number, (row | shared for row in rows))


def _parse(conversation: Object, source: Source, left_out: Counter[str]) -> Iterator[Row]:
    nodes = field(conversation, "mapping", dict)
    if not all(isinstance(node, dict) for node in nodes.values()):
        raise BadRecord("'mapping' is not an object of objects")
    branch = _follow_branch(nodes, text_field(conversation, "current_node"))
    left_out[OFF_BRANCH] += sum(bool(nodes[key].get("message")) for key in nodes.keys() - branch)
    thoughts: list[str] = []
    for key in branch:
        if not (message := field(nodes[key], "message", dict)):
            continue
        content, role = field(message, "content", dict), _read_role(message)
        if "thoughts" in content:
            thoughts += (text_field(each, "content") for each in object_list(content, "thoughts"))
            continue
        is_hidden = field(message, "metadata", dict).get("is_visually_hidden_from_conversation")
        is_for_tool = message.get("recipient") not in ("all", None)
        parts = field(content, "parts", list)
        text = "\n".join(filter(None, map(_spell, parts)))
        if role == ASSISTANT:
            text = _CITATION.sub("", _LABEL.sub(r"\1\2", text))
        if is_hidden or is_for_tool or role == TOOL or not any(parts):
            left_out[HIDDEN] += 1
        elif not text.strip():
            left_out[MEDIA] += 1
        else:
            left_out[ATTACHMENTS] += sum(
                isinstance(each, dict) and not _spell(each) for each in parts
            )
            yield {
                "text": text,
                "sender": role,
                "role": role,
                "time": time_if_clear(message.get("create_time"), source.report),
                "message_id": as_text(key),
                "reasoning": "\n\n".join(thoughts) or None if role == ASSISTANT else None,
            }
            thoughts = []


def _read_role(message: Object) -> str:
    role = text_field(field(message, "author", dict), "role").strip().lower()
    if role not in ROLES:
        raise BadRecord(f"the role {quoted(role)} is none of {', '.join(ROLES)}")
    return role


def _follow_branch(nodes: dict[str, Object], last: str) -> list[str]:
    """Return the ids from the root to `last` or, if none is named, to the latest leaf."""
    last = last or next((key for key in reversed(nodes) if not nodes[key].get("children")), "")
    if nodes and last not in nodes:
        raise BadRecord("its 'current_node' is none of its messages")
    branch: dict[str, None] = {}
    while last in nodes:
        if last in branch:
            raise BadRecord("its messages answer each other in a circle")
        branch[last], last = None, text_field(nodes[last], "parent")
    return list(reversed(branch))


def _spell(part: object) -> str:
    """Return a part's text. What was said aloud has one, and a picture has none."""
    if isinstance(part, dict):
        return text_field(part, "text")
    return whole_characters(part) if isinstance(part, str) else ""


FORMAT = Format(
    _read,
    lambda head: any(isinstance(each.get("mapping"), dict) for each in head.records),
    CHAT,
    can_be_cut=True,
    containers=JSON,
    has_fields=True,
    companions=(Companions(r"conversations(?:-\d+)?\.json", sign=r"chat\.html|user\.json"),),
)
