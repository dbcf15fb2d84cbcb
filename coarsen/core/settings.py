"""The one settings type.

Each field of `Settings` is at once a flag of the command line, a keyword of the Python functions,
a key of the recipe file and, if it decides a data set's bytes, an entry of the manifest. A new
option is one new field here.
"""

import dataclasses
import datetime
import io
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from enum import Enum
from typing import Any

from coarsen.core.corpora import CORPORA
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import require_local

TOKENIZERS = ("chat", "moses", "none")
DEFAULT_SPLIT = "80/10/10"


class Group(Enum):
    """A command takes whole groups of settings, and its help lists them under these titles."""

    READING = "Reading"
    CLEANING = "Cleaning"
    TOKENIZING = "Tokenizing"
    ANNOTATING = "Annotating"
    TOPICS = "Topics"
    DATA_SET = "Data set"
    BUILDING = "Building"
    PACKING = "Packing"
    RUNNING = "Running"


STREAMING = (Group.READING, Group.CLEANING, Group.TOKENIZING, Group.ANNOTATING, Group.RUNNING)
EXTRACTING = (*STREAMING, Group.TOPICS)
OF_A_BUILD = tuple(group for group in Group if group is not Group.PACKING)


@dataclass(frozen=True)
class About:
    """What the flag, the keyword and the recipe's key need to know of a setting."""

    group: Group
    help: str
    kind: type = str
    """Of one value: `str`, `int` or `bool`."""
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    least: int = 0
    most: int | None = None
    adds_up: bool = False
    """Whether it is a comma-separated list, to which each repeat of the flag adds."""
    is_path: bool = False
    is_plugin: bool = False
    """Whether it names a function, as in FILE.py:NAME. From Python it may be the function."""
    is_recorded: bool = True
    """Whether the manifest keeps it. Files and tools are recorded by their digests instead."""


def _setting(default: object, group: Group, help: str, kind: type = str, **about: Any) -> Any:
    """A default of `()` makes the setting repeatable."""
    return dataclasses.field(default=default, metadata={"about": About(group, help, kind, **about)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    format: str | None = _setting(
        None, Group.READING, "The input's format. By default its name and content tell."
    )
    corpus: str | None = _setting(
        None,
        Group.READING,
        "Whose markers, clean-up and schemes to use. By default the input's format tells.",
        choices=tuple(CORPORA),
    )
    field: tuple[str, ...] = _setting(
        (),
        Group.READING,
        "Where a table or JSON file keeps a part of a message. ROLE is text, speaker, role, time, "
        "id, parent, dialogue, messages, prompt or reply, and PATH a column or a dotted path.",
        metavar="ROLE=PATH",
    )
    keep: tuple[str, ...] = _setting(
        (),
        Group.READING,
        "Carry this field into the rows, under its own name or as NAME=PATH.",
        metavar="PATH",
    )
    role: tuple[str, ...] = _setting(
        (),
        Group.READING,
        "What one of the input's roles means: user, assistant, system or tool.",
        metavar="NAME=ROLE",
    )
    time_format: str | None = _setting(
        None,
        Group.READING,
        "How times are written, as for strptime, where their column does not settle it. "
        "%s is seconds since 1970, and days is a spreadsheet's count.",
        metavar="FORMAT",
    )
    encoding: str = _setting("utf-8", Group.READING, "The input's encoding.", metavar="NAME")
    skip_bad: bool = _setting(False, Group.READING, "Report bad records and go on.", bool)
    chains: str = _setting(
        "all",
        Group.READING,
        "Which reply chains of a thread become dialogues.",
        choices=("all", "longest"),
    )
    disentangle: bool = _setting(
        False,
        Group.READING,
        "Take a table of messages for one channel's stream, and find its conversations.",
        bool,
    )

    mask: str | None = _setting(
        None,
        Group.CLEANING,
        "Put a placeholder in the place of these: all, or a comma-separated choice of emails, "
        "ips, phones, secrets, cards, addresses, accounts and names.",
        metavar="KINDS",
        adds_up=True,
    )
    pseudonyms: bool = _setting(
        False, Group.CLEANING, "Number the placeholders within a dialogue, as in <name_1>.", bool
    )
    unmask: tuple[str, ...] = _setting(
        (), Group.CLEANING, "A name or handle that stays, such as a brand's.", metavar="NAME"
    )
    drop: tuple[str, ...] = _setting(
        (),
        Group.CLEANING,
        "Leave out bots' messages, and the bare calls to them.",
        choices=("bots",),
    )
    bot: tuple[str, ...] = _setting(
        (), Group.CLEANING, "One more author that --drop bots takes for a bot.", metavar="NAME"
    )
    min_turns: int | None = _setting(
        None, Group.CLEANING, "Leave out dialogues with fewer turns.", int, least=1
    )
    max_turns: int | None = _setting(
        None, Group.CLEANING, "Leave out dialogues with more turns.", int, least=1
    )
    max_tokens: int | None = _setting(
        None, Group.CLEANING, "Leave out dialogues with more word tokens.", int, least=1
    )
    language: str | None = _setting(
        None, Group.CLEANING, "Leave out dialogues in another language than this.", metavar="CODE"
    )
    filter: tuple[Any, ...] = _setting(
        (),
        Group.CLEANING,
        "Keep only the dialogues for which this function is true.",
        metavar="FILE.py:NAME",
        is_plugin=True,
    )
    exclude: tuple[Any, ...] = _setting(
        (),
        Group.CLEANING,
        "Leave out dialogues that overlap any text in this file, such as a benchmark.",
        metavar="FILE",
        is_path=True,
    )
    dedup: str | None = _setting(
        None,
        Group.CLEANING,
        "Leave out exact or near copies of an earlier dialogue.",
        choices=("exact", "near"),
    )

    tokenizer: str = _setting(
        "chat",
        Group.TOKENIZING,
        "chat is Moses with URLs, paths and the like kept whole; none splits at white space.",
        choices=TOKENIZERS,
    )
    protect: tuple[str, ...] = _setting(
        (), Group.TOKENIZING, "A match of this pattern stays one token.", metavar="REGEX"
    )
    tagger: str = _setting(
        "builtin",
        Group.ANNOTATING,
        "builtin, nltk, spacy, or spacy:MODEL with a model's name or folder.",
        is_recorded=False,
    )
    lexicon: Any = _setting(
        None,
        Group.ANNOTATING,
        "A lexicon folder, in the place of the built-in one.",
        metavar="DIR",
        is_path=True,
        is_recorded=False,
    )

    topics: Any = _setting(
        None,
        Group.TOPICS,
        "A folder made by `coarsen topics`, which adds the stream topic.",
        metavar="DIR",
        is_path=True,
        is_recorded=False,
    )

    scheme: tuple[Any, ...] = _setting(
        (),
        Group.DATA_SET,
        "A coarse stream to write: noun, activity-entity, keywords, topic, an installed "
        "scheme's name, or FILE.py:NAME. By default the corpus's own.",
        is_plugin=True,
        is_recorded=False,
    )
    split: str | None = _setting(
        None,
        Group.DATA_SET,
        f"The percentages of train, validation and test. By default {DEFAULT_SPLIT}, unless the "
        "splits are ready-made.",
        metavar="A/B/C",
    )
    seed: int | None = _setting(0, Group.DATA_SET, "Seeds the hash that assigns the splits.", int)
    shard_size: int = _setting(
        2_000_000, Group.DATA_SET, "Close a part when it has this many word tokens.", int, least=1
    )
    # The thesis's cut-offs.
    max_words: int | None = _setting(
        20_000, Group.DATA_SET, "The words' cut-off; 0 keeps all.", int
    )
    max_nouns: int | None = _setting(
        10_000, Group.DATA_SET, "The noun tokens' cut-off; 0 keeps all.", int
    )
    max_activity_entities: int | None = _setting(
        None, Group.DATA_SET, "The activity-entity tokens' cut-off. By default all are kept.", int
    )
    cut_off: tuple[str, ...] = _setting(
        (), Group.DATA_SET, "The cut-off of any stream; 0 keeps all.", metavar="STREAM=N"
    )
    vocab_from: Any = _setting(
        None, Group.DATA_SET, "Encode with the ids of this data set.", metavar="DIR", is_path=True
    )
    """In a manifest, the SHA-256 of the borrowed vocabularies."""

    append: bool = _setting(
        False,
        Group.BUILDING,
        "Add new inputs to the data set, with its own settings. Old ids never change.",
        bool,
        is_recorded=False,
    )
    force: bool = _setting(
        False,
        Group.BUILDING,
        "Replace another data set, once the new one is whole.",
        bool,
        is_recorded=False,
    )
    scheduler: str | None = _setting(
        None,
        Group.BUILDING,
        "Run the tasks on this Dask scheduler.",
        metavar="ADDRESS",
        is_recorded=False,
    )
    model: Any = _setting(
        None,
        Group.PACKING,
        "A Hugging Face model's name, or its folder.",
        metavar="NAME_OR_PATH",
        is_path=True,
        is_recorded=False,
    )
    context: int = _setting(
        1024, Group.PACKING, "The tokens in a row.", int, least=2, most=1 << 20, is_recorded=False
    )
    plan: str | None = _setting(
        None,
        Group.PACKING,
        "Put this scheme's tokens before each reply.",
        metavar="SCHEME",
        is_recorded=False,
    )
    loss: str = _setting(
        "replies",
        Group.PACKING,
        "Where the loss falls.",
        choices=("replies", "all"),
        is_recorded=False,
    )
    date: str | None = _setting(
        None,
        Group.PACKING,
        "The day for a chat template that writes the date. By default today.",
        metavar="YYYY-MM-DD",
        is_recorded=False,
    )

    workers: int | None = _setting(
        None,
        Group.RUNNING,
        "Processes to use. By default one for each usable core. The result does not depend on it.",
        int,
        least=1,
        is_recorded=False,
    )

    def __post_init__(self) -> None:
        for name in ABOUT:
            value = _in_one_spelling(name, getattr(self, name))
            object.__setattr__(self, name, value)
            if is_repeatable(name):
                object.__setattr__(self, name, tuple(_check(name, one) for one in _listed(value)))
            elif value is not None or name in _NEVER_NONE:
                _check(name, value)
        _check_encoding(self.encoding)
        require_local(self.lexicon, "--lexicon")
        require_local(self.topics, "--topics")
        require_local(self.tagger, "--tagger")

    @property
    def kept(self) -> list[tuple[str, str]]:
        """The column's name and the field's path, for each entry of `keep`."""
        halves = (entry.rpartition("=") for entry in self.keep)
        return [(name or path.rpartition(".")[2], path) for name, _, path in halves]

    def recorded(self) -> dict[str, Any]:
        """The settings that a manifest keeps."""
        return {name: getattr(self, name) for name, about in ABOUT.items() if about.is_recorded}


ABOUT: dict[str, About] = {each.name: each.metadata["about"] for each in fields(Settings)}
DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Settings)}
_NEVER_NONE = {each.name for each in fields(Settings) if each.type in (str, int, bool)}


def is_repeatable(name: str) -> bool:
    return bool(DEFAULTS[name] == ())


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def names_in(groups: Collection[Group]) -> list[str]:
    return [name for name, about in ABOUT.items() if about.group in groups]


PACK_SETTINGS = (*names_in([Group.PACKING]), "skip_bad", "force", "workers")


def _in_one_spelling(name: str, value: Any) -> Any:
    """Spell as text what Python or a recipe may give as a date, or as a list of kinds."""
    if ABOUT[name].adds_up and isinstance(value, list | tuple):
        return ",".join(map(str, value)) or None
    return value.isoformat() if isinstance(value, datetime.date) else value


def _listed(value: Any) -> Iterable[object]:
    """From Python, one value stands for a list of one, and `{"text": "body"}` for `text=body`."""
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    if value is None:
        return ()
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _check(name: str, value: object) -> object:
    """One value of a setting, unless it is of the wrong kind."""
    about, start = ABOUT[name], f"{flag_of(name)} is {value!r}."
    if about.choices and value not in about.choices:
        raise CoarsenError(
            f"There is no {name} {value!r}. Choose from: {', '.join(about.choices)}."
        )
    if about.kind is bool and not isinstance(value, bool):
        raise CoarsenError(f"{name} is {value!r}. Give True or False.")
    if about.kind is int and (type(value) is not int or not about.least <= value < 10**18):
        raise CoarsenError(f"{start} Give a whole number from {about.least}, of up to 18 digits.")
    if about.most is not None and isinstance(value, int) and value > about.most:
        raise CoarsenError(f"{start} Give a whole number from {about.least} to {about.most:,}.")
    is_other_form = (about.is_path and isinstance(value, os.PathLike)) or (
        about.is_plugin and callable(value)
    )
    if about.kind is str and not isinstance(value, str) and not is_other_form:
        raise CoarsenError(f"{start} Give it as text.")
    return value


def _check_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise CoarsenError(
            f"There is no text encoding {name!r}. Name one such as utf-8, utf-16 or cp1252."
        ) from None
