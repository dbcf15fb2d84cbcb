"""Read Reddit's dumps of comments and submissions, as Pushshift and its successors publish them.

An id has the prefix by which other records name it: `t1_` for a comment, `t3_` for a submission.
"""

import html
import re

import numpy as np

from coarsen.core.corpora import CHAT
from coarsen.readers.containers.csv_files import Wanted, needing
from coarsen.readers.containers.json_files import Object, text_field
from coarsen.readers.fields import as_text
from coarsen.readers.format import ANY, Format, Found, Joining
from coarsen.readers.formats.services import DELETED, MEDIA, Parsed, parse_messages
from coarsen.readers.head import Head
from coarsen.readers.records import read_objects
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import time_if_clear

_COMMENT = needing("id", "parent_id", "body", ("link_id", "subreddit"))
_SUBMISSION = needing("id", "title", "selftext")
_COLUMNS = Wanted(
    (("id",), ("body", "selftext")),
    ("title", "url", "parent_id", "link_id", "author", "subreddit", "created_utc"),
)
_GONE = re.compile(r"\[(?:deleted|removed|deleted by user| Removed by .{1,150} )\]")
_PICTURE = re.compile(r"!\[(?:gif|img)\]\([\w|]+\)")
_PREFIXED = re.compile(r"t[13]_\w+")
# The dumps escape what was typed, in which Reddit's own editor has written entities too.
_ENTITY = re.compile(r"&(?:amp;(?=#x200B;|nbsp;))?(amp|lt|gt|nbsp|#x200B);")


def _recognizes(head: Head) -> bool:
    return head.has(_COMMENT) or head.has(_SUBMISSION)


def _read(source: Source) -> Found:
    def parse(record: Object) -> Parsed:
        parsed = _parse_comment(record) if record.get("body") is not None else _parse_post(record)
        if isinstance(parsed, str):
            return parsed
        author = as_text(record.get("author"))
        author = None if _GONE.fullmatch(author or "") else author
        return parsed | {
            "sender": author.casefold() if author else parsed["message_id"],
            "author": author,
            "time": time_if_clear(record.get("created_utc"), source.report),
            "channel": as_text(record.get("subreddit")),
            "is_bot": author == "AutoModerator" or None,
        }

    kept = (path for _, path in source.options.kept)
    records = read_objects(source, _COLUMNS._replace(optional=(*_COLUMNS.optional, *kept)))
    return ([row] for row in parse_messages(source, records, parse))


def _parse_comment(comment: Object) -> Parsed:
    if _GONE.fullmatch(text := _unescape(comment, "body")):
        return DELETED
    if text and not (text := _PICTURE.sub("", text).strip()):
        return MEDIA
    parent = comment.get("parent_id")
    if isinstance(parent, int):  # Some months have the number that the id spells.
        parent = np.base_repr(parent, 36).lower()
    parent, post = as_text(parent), as_text(comment.get("link_id"))
    if parent and not _PREFIXED.fullmatch(parent):
        parent = f"t3_{parent}" if post in (parent, f"t3_{parent}") else f"t1_{parent}"
    return {"text": text, "message_id": _read_id(comment, "t1_"), "reply_to": parent or post}


def _parse_post(post: Object) -> Parsed:
    if "title" not in post:
        raise BadRecord("it has neither a comment's 'body' nor a submission's 'title'")
    title, body, link = (_unescape(post, key) for key in ("title", "selftext", "url"))
    if _GONE.fullmatch(title):
        return DELETED
    # The address of a post that is only text is its own.
    link = "" if "/comments/" in link else link
    parts = (title, "" if _GONE.fullmatch(body) else body, link)
    return {"text": "\n\n".join(filter(None, parts)), "message_id": _read_id(post, "t3_")}


def _read_id(record: Object, prefix: str) -> str:
    if not (own := as_text(record.get("id"))):
        raise BadRecord("it has no id")
    return own if _PREFIXED.fullmatch(own) else prefix + own


def _unescape(record: Object, key: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text_field(record, key))
    return text.replace("\u200b", "").strip()


FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.REPLIES,
    can_be_cut=True,
    containers=ANY,
    has_fields=True,
    columns=_COLUMNS,
    names=r"R[CS]_(?:v2_)?\d{4}-\d\d(?:-\d\d)?|[\w-]+_(?:comments|submissions)",
    named_steps=1,
)
