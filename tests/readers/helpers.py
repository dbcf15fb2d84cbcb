import csv
import io
import json
from itertools import cycle

import pyarrow
import pyarrow.parquet
import pytest

from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs
from tests.dialogues import unpack


def read(paths, **options):
    """The dialogues, and the report."""
    inputs = Inputs(paths, Settings(**options))
    dialogues = unpack(read_dialogues(inputs))
    if not any(dialogue.texts for dialogue in dialogues):
        raise CoarsenError(inputs.why_none())
    return dialogues, inputs.report


def texts(paths, **options):
    return [dialogue.texts for dialogue in read(paths, **options)[0]]


def as_line(dialogue, corpus):
    gaps = dialogue.gaps or corpus.gaps(dialogue.speakers, dialogue.turns)
    pairs = zip(gaps, [*dialogue.texts, ""], strict=True)
    return " ".join(part for pair in pairs for part in pair if part)


def text_form(paths, **options):
    inputs = Inputs(paths, Settings(**options))
    return [as_line(dialogue, inputs.corpus) for dialogue in unpack(read_dialogues(inputs))]


def refusal(paths, **options):
    """The message, which must be one printable line."""
    with pytest.raises(CoarsenError) as caught:
        read(paths, **options)
    assert str(caught.value).isprintable()
    return str(caught.value)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_twcs(*tweets):
    """From (id, parent, author, text)."""
    return as_csv([("tweet_id", "in_response_to_tweet_id", "author_id", "text"), *tweets])


def as_parquet(*records, **options):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(records)), content, **options)
    return content.getvalue()


def as_arrow(*records, new=pyarrow.ipc.new_stream):
    content, table = io.BytesIO(), pyarrow.Table.from_pylist(list(records))
    with new(content, table.schema) as writer:
        writer.write_table(table)
    return content.getvalue()


def chat(*texts):
    roles = cycle(("user", "assistant"))
    return {"messages": [{"role": next(roles), "content": text} for text in texts]}


def column(dialogues, name):
    """One of the details, for each utterance of each dialogue."""
    return [[getattr(details, name) for details in each.details] for each in dialogues]
