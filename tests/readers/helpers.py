import csv
import io
import json

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.readers import Inputs, ReadOptions


def read(paths, **options):
    """The dialogues, and the report."""
    inputs = Inputs(paths, ReadOptions(**options))
    return list(inputs), inputs.report


def texts(paths, **options):
    return [dialogue.texts for dialogue in read(paths, **options)[0]]


def text_form(paths, **options):
    inputs = Inputs(paths, ReadOptions(**options))
    return [dialogue.as_line(dialogue.texts, inputs.corpus) for dialogue in inputs]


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
