"""Define `messages`: the utterances, with each one that reply chains share counted once.

Every chain from a thread's root to a leaf is a dialogue, so a tweet with a hundred replies is
stored a hundred times. Its first copy stands for it.
"""

from duckdb import DuckDBPyConnection

from coarsen.store.chat import is_tweet_format
from coarsen.store.manifest import Manifest

# Ids without links may start afresh in every dialogue, and then equal ones mean nothing.
_BY_ID = """
    WHERE message_id IS NOT NULL
        AND (reply_to IS NOT NULL OR message_id IN (SELECT reply_to FROM utterances))
    QUALIFY row_number() OVER (
        PARTITION BY message_id, hash(text, author, time) ORDER BY dialogue_id, utterance
    ) > 1
"""
# Format 1 has no ids, but all chains of a thread have the place of its root.
_BY_PLACE = """
    QUALIFY row_number() OVER (
        PARTITION BY source, record, utterance, speaker, hash(text) ORDER BY dialogue_id
    ) > 1
"""


def define_messages(connection: DuckDBPyConnection, manifest: Manifest) -> int:
    """Make the view, and count its rows."""
    has_tweets = any(is_tweet_format(file.format) for file in manifest.inputs)
    rule = _BY_PLACE if manifest.format_version == 1 and has_tweets else _BY_ID
    connection.execute(
        f"CREATE TABLE repeats AS SELECT dialogue_id, utterance FROM utterances {rule}"
    )
    [(repeats,)] = connection.execute("SELECT count(*) FROM repeats").fetchall()
    join = "ANTI JOIN repeats USING (dialogue_id, utterance)" if repeats else ""
    connection.execute(f"CREATE VIEW messages AS FROM utterances {join}")
    return manifest.total().utterances - int(repeats)
