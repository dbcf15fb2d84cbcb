"""The SQL of a data set's views."""

from collections.abc import Iterable

import pyarrow as pa

from coarsen.annotation.topics import NO_TOPIC, TOPIC
from coarsen.store import layout
from coarsen.store.chat import is_tweet_format
from coarsen.store.layout import PartPaths
from coarsen.store.manifest import Manifest
from coarsen.store.schema import schema_of, stored_names, utterance_schema

PREFIX = "coarsen://"
"""Opens the path of each of the data set's files."""
_SQL_TYPES = {
    pa.string(): "VARCHAR",
    pa.bool_(): "BOOLEAN",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.timestamp("us", "UTC"): "TIMESTAMPTZ",
}
_NO_DROPS = """
    SELECT '' AS source, 0::BIGINT AS record, '' AS reason, 0::BIGINT AS duplicate_of, '' AS item
    WHERE false
"""
_LONGEST_GREETING = 20
"""In tokens. A longer message without a topic is a request that fits none."""
_ASKS = "coalesce(role, 'user') = 'user'"


def quote(name: str) -> str:
    """Spell a column's name for SQL. A user's stream or field may be named like a keyword."""
    return '"' + name.replace('"', '""') + '"'


def has_topics(manifest: Manifest) -> bool:
    """Tell whether it was built with `--topics`. A user's scheme may be named `topic` too."""
    return TOPIC in manifest.streams and NO_TOPIC in manifest.stream(TOPIC).own_tokens


def define_views(manifest: Manifest) -> dict[str, str]:
    """Return the query of each public view, by its name."""
    columns = _name_dialogue_columns(manifest)
    listed = ", ".join(f"{value} AS {quote(name)}" for name, value in columns.items())
    return {
        "utterances": select_utterances(manifest, [paths for paths, _ in manifest.parts()]),
        "dialogues": select_dialogues(listed) + " ORDER BY dialogue_id",
        "dropped": _select_dropped(manifest.dropped_files),
        **{f"vocab_{s}": _read([layout.vocabulary_path(s)]) for s in manifest.streams},
    }


def _read(names: Iterable[str], more: str = "") -> str:
    paths = [PREFIX + name for name in names]
    return f"FROM read_parquet({paths}, hive_partitioning = false{more})"


def _select_dropped(names: list[str]) -> str:
    """Select what was left out. Format 1 has no such files, and those of format 2 no `item`."""
    if not names:
        return _NO_DROPS
    return f"{_NO_DROPS} UNION ALL BY NAME {_read(names, ', union_by_name = true')}"


def select_utterances(manifest: Manifest, parts: list[PartPaths]) -> str:
    """Select these parts' rows. `split` follows format 1's columns, so that none has moved."""
    today, stored = utterance_schema(manifest.streams, manifest.kept_columns), schema_of(manifest)
    columns = [
        quote(column.name)
        if column.name in stored.names
        else f"NULL::{_SQL_TYPES[column.type]} AS {quote(column.name)}"
        for column in today
    ]
    first_added = today.names.index("record") + 1
    first, added = ", ".join(columns[:first_added]), ", ".join(columns[first_added:])
    return " UNION ALL ".join(
        f"SELECT {first}, '{split}' AS split, {added} {_read(files)}"
        for split in layout.SPLITS
        if (files := [part.parquet for part in parts if part.split == split])
    )


def select_dialogues(columns: str) -> str:
    """Select aggregates of each dialogue's utterances `u`, and of its opening `o`.

    The opening is the first message of a user, or without roles the first of all.
    """
    return f"""
        SELECT {columns} FROM utterances u LEFT JOIN (
            SELECT dialogue_id, min(utterance) AS utterance, arg_min(speaker, utterance) AS speaker,
                arg_min_null(time, utterance) AS time
            FROM utterances WHERE {_ASKS} GROUP BY dialogue_id
        ) o USING (dialogue_id) GROUP BY u.dialogue_id
    """


def describe_request(manifest: Manifest) -> dict[str, str]:
    """Return the aggregates for `select_dialogues` that say what was asked, and who answered."""
    answers = """
        u.utterance > o.utterance AND u.speaker != o.speaker
        AND coalesce(u.role, 'assistant') = 'assistant'
    """
    token = f"u.{TOPIC}[1]" if has_topics(manifest) else "NULL::VARCHAR"
    asks = f"u.speaker = o.speaker AND {_ASKS}"
    states_it = f"{asks} AND ({token} != '{NO_TOPIC}' OR len(u.tokens) > {_LONGEST_GREETING})"
    wait = "CASE WHEN u.time >= o.time THEN (epoch_us(u.time) - epoch_us(o.time)) / 1e6 END"
    return {
        "topic": f"""coalesce(
            arg_min({token}, u.utterance) FILTER ({states_it}), min({token}) FILTER ({asks})
        )""",
        "stated_at": f"coalesce(min(u.utterance) FILTER ({states_it}), min(o.utterance))",
        "start": "min(u.time)",
        "answered_by": f"arg_min_null(u.author, u.utterance) FILTER ({answers})",
        "seconds_to_answer": f"arg_min_null({wait}, u.utterance) FILTER ({answers})",
        "answered": f"bool_or({answers}) FILTER (o.utterance IS NOT NULL)",
    }


def _name_dialogue_columns(manifest: Manifest) -> dict[str, str]:
    """Return the aggregate behind each column of `dialogues`.

    Of two that want one name, the one that had it first keeps it: the counts, then the user's.
    """
    columns = {
        "dialogue_id": "u.dialogue_id",
        "split": "any_value(u.split)",
        "turns": "max(u.turn) + 1",
        "utterances": "count(*)",
        "speakers": "max(u.speaker) + 1",
        "tokens": "sum(len(u.tokens))::BIGINT",
        **{f"{s}_tokens": f"sum(len(u.{quote(s)}))::BIGINT" for s in manifest.streams[1:]},
        "has_command": "bool_or(u.has_command)",
        "source": "min(u.source)",
        "record": "min(u.record)",
    }
    request = describe_request(manifest)
    del request["stated_at"]
    channel = stored_names(manifest.streams, manifest.kept_columns)["channel"]
    added = [("kept_", name, select_first(name)) for name in manifest.kept_columns]
    added += [("message_", "channel", select_first(channel))]
    added += [("dialogue_", name, value) for name, value in request.items()]
    for prefix, name, value in added:
        while name.lower() in map(str.lower, columns):
            name = prefix + name
        columns[name] = value
    return columns


def select_first(column: str) -> str:
    """Return the aggregate for a dialogue's first value in a column that is not null."""
    return f"arg_min(u.{quote(column)}, u.utterance)"


def select_repeats(manifest: Manifest) -> str:
    """Select the utterances that an earlier reply chain has too, and that chain as `original`.

    Every chain from a thread's root to a leaf is a dialogue, so a tweet with a hundred replies is
    stored a hundred times.
    """
    # Ids without links may start afresh in every dialogue, and then equal ones mean nothing.
    same = "message_id, hash(text, author, time)"
    linked = """message_id IS NOT NULL
        AND (reply_to IS NOT NULL OR message_id IN (SELECT reply_to FROM utterances))"""
    if manifest.format_version == 1 and any(is_tweet_format(f.format) for f in manifest.inputs):
        # Format 1 has no ids, but all chains of a thread have the place of its root.
        same, linked = "source, record, utterance, speaker, hash(text)", "true"
    return f"""
        SELECT dialogue_id, utterance, first(dialogue_id) OVER copies AS original
        FROM utterances WHERE {linked}
        WINDOW copies AS (PARTITION BY {same} ORDER BY dialogue_id, utterance)
        QUALIFY row_number() OVER copies > 1
    """
