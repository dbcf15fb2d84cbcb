"""Every format by its name. A format's module is imported when it is first needed.

A new format is a module with a `Format`, or an entry in `layouts.py`, and one line here. A file has
the first of these formats that recognizes it.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` lists the names, and must not wait for Arrow.
    from coarsen.readers.format import Format

FORMATS = {
    "lines": "lines:FORMAT",
    "blocks": "plain:BLOCKS",
    "dailydialog": "plain:DAILYDIALOG",
    "tabs": "plain:TABS",
    "irc": "irc:FORMAT",
    "slack": "slack:FORMAT",
    "discord": "discord:FORMAT",
    "telegram": "telegram:FORMAT",
    "messenger": "messenger:FORMAT",
    "chatgpt": "chatgpt:FORMAT",
    "reddit": "reddit:FORMAT",
    "ubuntu-raw": "ubuntu:RAW",
    "ubuntu-v2": "ubuntu:V2",
    "ubuntu-kaggle": "layouts:UBUNTU_KAGGLE",
    "twcs": "layouts:TWCS",
    "twarc": "layouts:TWARC",
    "snscrape": "layouts:SNSCRAPE",
    "messages": "layouts:MESSAGES",
    "schema-guided": "layouts:SCHEMA_GUIDED",
    "oasst": "layouts:OASST",
    "convokit": "layouts:CONVOKIT",
    "twitter-archive": "twitter:ARCHIVE",
    "twitter-v1": "twitter:V1",
    "twitter-v2": "twitter:V2",
    "sharegpt": "layouts:SHAREGPT",
    "preference": "layouts:PREFERENCE",
    "alpaca": "layouts:ALPACA",
    "completion": "layouts:COMPLETION",
    "question": "layouts:QUESTION",
    "chat-rows": "layouts:CHAT_ROWS",
    "table": "layouts:TABLE",
    "mbox": "mbox:FORMAT",
    "whatsapp": "whatsapp:FORMAT",
    "subtitles": "subtitles:FORMAT",
    "parlai": "plain:PARLAI",
    "transcript": "transcript:FORMAT",
}


@cache
def format_named(name: str) -> "Format":
    module, _, attribute = FORMATS[name].partition(":")
    format: Format = getattr(import_module(f"{__package__}.{module}"), attribute)
    return format


def all_formats() -> list["Format"]:
    return list(map(format_named, FORMATS))
