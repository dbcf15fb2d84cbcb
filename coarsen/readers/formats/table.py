"""Every format by its name. A format's module is imported when it is first needed.

A new format is a module with a `Format`, or an entry in `layouts.py`, and one line here. A file has
the first of these formats that recognizes it.
"""

from functools import cache, lru_cache
from importlib import import_module

from coarsen.core.settings import Settings
from coarsen.readers.format import Format

FORMATS = {
    "lines": "lines:FORMAT",
    "blocks": "blocks:FORMAT",
    "dailydialog": "dailydialog:FORMAT",
    "tabs": "tabs:FORMAT",
    "irc": "channel_log:FORMAT",
    "ubuntu-raw": "ubuntu_raw:FORMAT",
    "ubuntu-v2": "ubuntu_v2:FORMAT",
    "ubuntu-kaggle": "layouts:UBUNTU_KAGGLE",
    "twcs": "layouts:TWCS",
    "twarc": "layouts:TWARC",
    "snscrape": "layouts:SNSCRAPE",
    "messages": "layouts:MESSAGES",
    "schema-guided": "layouts:SCHEMA_GUIDED",
    "oasst": "layouts:OASST",
    "convokit": "layouts:CONVOKIT",
    "twitter-archive": "twitter_archive:FORMAT",
    "twitter-v1": "twitter_v1:FORMAT",
    "twitter-v2": "twitter_v2:FORMAT",
    "sharegpt": "layouts:SHAREGPT",
    "table": "layouts:TABLE",
}


@cache
def format_named(name: str) -> Format:
    module, _, attribute = FORMATS[name].partition(":")
    format: Format = getattr(import_module(f"{__package__}.{module}"), attribute)
    return format


@lru_cache(maxsize=64)
def format_for(name: str, options: Settings) -> Format:
    """The format as these settings steer it."""
    from coarsen.readers.general import steer

    return steer(format_named(name), options)
