"""The known layouts of chat data. Each is what `--field` flags would say, and how to spot it."""

from dataclasses import replace

import pyarrow.compute as pc

from coarsen.core.corpora import CHAT, TWITTER, UBUNTU
from coarsen.core.messages import ASSISTANT, USER
from coarsen.readers.containers.csv_files import Names, Wanted, needing
from coarsen.readers.format import Companions, Format
from coarsen.readers.head import Head
from coarsen.readers.ids import account, nick, optional_id
from coarsen.readers.layout import CHOSEN, EXCHANGE, REJECTED, ROLE_NAMES, Layout, named_fields
from coarsen.readers.tables import known_layout

MESSAGES = known_layout(
    Layout(
        messages=("messages",),
        text=("content", "text"),
        speaker=("role", "speaker"),
        author=("speaker", "name"),
        role=("role",),
        time=("time", "timestamp", "created_at"),
        id=("message_id", "id"),
        identify=lambda value, path: str(value) if isinstance(value, str | int | float) else None,
        system=EXCHANGE.system,
        is_chat=True,
        needs_speaker=True,
        needs_true_times=False,
    ),
    needing("messages"),
    CHAT,
)

SHAREGPT = known_layout(
    Layout(
        messages=("conversations", "conversation", "chat"),
        text=("value", "content", "text"),
        role=("from", "role"),
        author=("name",),
        system=EXCHANGE.system,
        is_chat=True,
        needs_speaker=True,
    ),
    needing("conversations"),
    CHAT,
)

# Hugging Face's copies of these two give the speaker as a number.
SCHEMA_GUIDED = known_layout(
    Layout(
        messages=("turns",),
        text=("utterance",),
        role=("speaker",),
        id=("turn_id",),
        roles={"user": USER, "system": ASSISTANT, "0": USER, "1": ASSISTANT},
        needs_speaker=True,
    ),
    needing("dialogue_id", "turns"),
    CHAT,
    Companions(
        r"(?:.+/)?dialogues_\d+\.json",
        r"(?:.*/)?(?:(?:schema|dialog_acts)\.json|requirements\.txt)",
    ),
)

_OASST = known_layout(
    Layout(
        id=("message_id",),
        parent=("parent_id",),
        role=("role",),
        author=("user_id",),
        time=("created_date",),
        is_chat=True,
        is_tree=True,
    ),
    needing("message_id", "parent_id", "text", "role"),
    CHAT,
)
_TREES = needing("message_tree_id", "prompt"), needing("message_id", "text", "role", "replies")
OASST = replace(
    _OASST, recognizes=lambda head: _OASST.recognizes(head) or any(map(head.has, _TREES))
)


def _exchange(prompt: tuple[Names, ...], reply: Names, signs: Wanted | None = None) -> Format:
    layout = replace(EXCHANGE, prompt=prompt, reply=reply)
    return known_layout(layout, signs or needing(prompt[0], reply), CHAT)


_INPUT = ("input", "context")
ALPACA = _exchange((("instruction",), _INPUT), ("output", "response"))
COMPLETION = _exchange((("prompt",), _INPUT), ("completion", "response"))
_QUESTION = _exchange((("question",), _INPUT), ("answer", "response"))
_CHOICES = needing(("choices", "options"))
"""The answer to such a question is only a letter, and no default says how to show the choices."""
QUESTION = replace(
    _QUESTION, recognizes=lambda head: _QUESTION.recognizes(head) and not head.has(_CHOICES)
)
PREFERENCE = _exchange(
    (("prompt", "question", "instruction", "input.messages"), _INPUT), (), needing(CHOSEN, REJECTED)
)

# Before version 2.3, the speaker was the user, and the conversation the root.
CONVOKIT = known_layout(
    Layout(
        id=("id",),
        parent=("reply-to", "reply_to"),
        speaker=("speaker", "user"),
        time=("timestamp",),
        needs_true_times=False,  # Each corpus has its own kind of timestamp.
    ),
    needing(
        "id", "text", ("reply-to", "reply_to"), ("speaker", "user"), ("conversation_id", "root")
    ),
    CHAT,
    Companions(
        r"utterances\.jsonl?",
        r"(?:speakers|users|conversations|corpus|index)\.json|info\..*\.jsonl",
    ),
)

UBUNTU_KAGGLE = known_layout(
    Layout(
        folder=("folder",),
        dialogue=("dialogueID",),
        speaker=("from",),
        time=("date",),
        identify=lambda value, path: nick(str(value)),
        read_id=optional_id,
        needs_true_times=False,
    ),
    needing("folder", "dialogueID", "from", "text"),
    UBUNTU,
)

TWCS = known_layout(
    Layout(
        id=("tweet_id",),
        parent=("in_response_to_tweet_id",),
        speaker=("author_id",),
        role=("inbound",),
        time=("created_at",),
        roles={**ROLE_NAMES, "true": USER, "1": USER, "false": ASSISTANT, "0": ASSISTANT},
        identify=account,
        read_id=optional_id,
        needs_true_times=False,
    ),
    needing("tweet_id", "in_response_to_tweet_id", "author_id", "text"),
    TWITTER,
)

TWARC = known_layout(
    Layout(
        id=("id",),
        parent=("referenced_tweets.replied_to.id",),
        speaker=("author_id",),
        author=("author.username", "author_id"),
        time=("created_at",),
        identify=account,
        read_id=optional_id,
        mend=lambda texts: pc.replace_substring(texts, "\\n", "\n"),
    ),
    needing("id", "referenced_tweets.replied_to.id", "text"),
    TWITTER,
)

SNSCRAPE = known_layout(
    Layout(
        text=("rawContent", "content"),
        id=("id",),
        parent=("inReplyToTweetId",),
        speaker=("user.id", "user.username", "username"),
        author=("user.username", "username"),
        time=("date",),
        identify=account,
        read_id=optional_id,
    ),
    needing("id", "inReplyToTweetId", ("rawContent", "content")),
    TWITTER,
)

_ANY = Layout(text=("text", "content"), speaker=("speaker",), role=("role",))


def _has_named_fields(head: Head) -> bool:
    wanted = _ANY.steered(head.options).wanted(head.options)
    # A message of JSON may lack any field but its text.
    needed = wanted.needed[-1:] if head.records else wanted.needed
    return bool(head.options.field) and head.has(wanted._replace(needed=needed))


TABLE = replace(known_layout(_ANY, needing(), CHAT), recognizes=_has_named_fields)


def _has_chat_rows(head: Head) -> bool:
    """Whether each row is a message under OpenAI's names, and --field says how they are joined."""
    named = named_fields(head.options)
    is_openais = named.get("text", "content") == "content" and named.keys().isdisjoint(
        ("speaker", "messages", "prompt")
    )
    return is_openais and head.has(needing("role", "content")) and _has_named_fields(head)


CHAT_ROWS = replace(
    known_layout(replace(_ANY, is_chat=True), needing(), CHAT), recognizes=_has_chat_rows
)
