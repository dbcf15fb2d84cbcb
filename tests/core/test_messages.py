import json
import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coarsen.core.messages import Messages
from coarsen.core.paths import PACKAGE, RESOURCES
from tests.dialogues import batch_of

TRIAL = """
import coarsen
said = [{"role": "user", "content": "hi"}]
said += [{"role": "assistant", "content": "yes", "note": "ann@example.org"}]
coarsen.build([said], output="data", mask="emails", split="100/0/0", workers=1)
coarsen.export("data", "chat", to="jsonl")
for folder in ("data", OLD):
    with coarsen.connect(folder) as connection:
        print(connection.sql("SELECT max(trial) FROM utterances").fetchall()[0][0])
"""


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1), min_size=1))
def test_speakers_count_by_first_appearance_and_a_turn_is_a_run(dialogues):
    messages = batch_of(*([(author, "hi") for author in authors] for authors in dialogues))
    speakers = [[list(dict.fromkeys(each)).index(author) for author in each] for each in dialogues]
    turns = [np.cumsum([0, *(np.diff(each) != 0)]).tolist() for each in speakers]
    assert (messages.by_dialogue("speaker"), messages.by_dialogue("turn")) == (speakers, turns)


def test_a_slice_travels_without_the_rest_of_its_batch():
    messages = Messages.of({"text": ["x" * 100_000, "short"]})
    sent = pickle.dumps(messages.slice(1, 2))
    assert len(sent) < 1000 and pickle.loads(sent).values("text") == ["short"]


def test_a_column_declared_in_one_place_is_stored_masked_queried_and_exported(tmp_path, examples):
    shutil.copytree(PACKAGE, tmp_path / "coarsen")
    (tmp_path / "resources").symlink_to(RESOURCES)
    table, last = tmp_path / "coarsen/core/messages.py", '    Column("channel", since=3),\n'
    trial = '    Column("trial", chat_key="note", since=3),\n'
    table.write_text(table.read_text().replace(last, last + trial))
    program = TRIAL.replace("OLD", repr(str(examples.parent / "tests/released/format-2")))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment
    )
    assert printed.split() == [b"<email>", b"None"]
    [_, reply] = json.loads((tmp_path / "chat/train.jsonl").read_text())["messages"]
    assert reply == {"role": "assistant", "content": "yes", "note": "<email>"}
