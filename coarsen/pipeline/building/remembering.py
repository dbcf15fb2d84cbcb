"""Make the rows of `history/`: each single message, masked, with what an append joins it by."""

import json
from collections import defaultdict
from functools import partial
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import KEPT, STORED, Messages, as_mask
from coarsen.core.ragged import Bools, Ints
from coarsen.core.report import Report
from coarsen.joining.hiding import conceal_all, is_stand_in, list_masked_columns, trace_hidden
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.remasking import IDS, find_bot_remover, remask, renumber
from coarsen.pipeline.building.splitting import draw_splits
from coarsen.pipeline.driver import Batch
from coarsen.readers.format import Joining

_OF_A_DIALOGUE = ("dialogue_id", "turn", "utterance", "speaker")
_COLUMNS = (
    *("position", "unit", "joining", "split", "left_out"),
    *(column.name for column in STORED if column.name not in _OF_A_DIALOGUE),
    *("group", "sender", "log", "minute", "is_action", "is_guessed", "is_bot", "is_deleted"),
    *("hidden", "text_key"),
)


class Remembered(NamedTuple):
    """A file of messages in the work folder."""

    name: str
    units: Ints
    sizes: Ints
    """How many messages each unit has in it."""


def choose_splits(messages: Messages, job: Job) -> Ints:
    """Return the split of each joined dialogue, and of each message that waits.

    One that has come back keeps its split. A thread has a new one if its root has come late.
    """
    drawn, firsts = draw_splits(messages, job.settings, job.split_rule), messages.firsts()
    if not messages.has("split"):
        return drawn
    stored = firsts.numbers("split", -1)
    said = np.where(
        messages.is_null("left_out") & ~messages.is_empty(), messages.numbers("split", -1), -1
    )
    is_group = _is_joined_by(firsts, Joining.DIALOGUES, Joining.IN_FILE)
    stored = np.where(is_group, np.maximum.reduceat(said, messages.offsets[:-1]), stored)
    is_hidden = as_mask(pc.or_(is_stand_in(firsts["root"]), is_stand_in(firsts["group"])))
    is_drawn = (stored < 0) | (_is_joined_by(firsts, Joining.REPLIES) & ~is_hidden)
    return np.where(is_drawn, drawn, stored)


def _is_joined_by(messages: Messages, *joinings: Joining) -> Bools:
    return as_mask(pc.is_in(messages["joining"], pa.array([each.name for each in joinings])))


def remember(job: Job, batch: Batch, splits: Ints) -> Remembered:
    """Store a batch's messages as they were read. `splits` has an entry for each dialogue."""
    messages, settings = batch.as_read, job.settings
    of_rows = splits[messages.owners]
    if settings.split and _is_joined_by(messages, Joining.STREAM, Joining.CHATS).all():
        # With the next append any of these may open a dialogue. A masked one cannot be drawn then.
        alone = messages.with_columns({"dialogue_id": np.arange(len(messages))})
        of_rows = choose_splits(alone, job) if settings.mask else np.full(len(messages), -1)
        of_rows[messages.offsets[:-1]] = splits
    places = {n: pc.coalesce(messages[f"own_{n}"], messages[n]) for n in ("source", "record")}
    messages = messages.with_columns(places | {"split": of_rows})
    if settings.mask:
        messages = _choose_least_masked(mask_history(messages, job, batch.messages))
    if messages.has("is_deleted"):
        texts = pc.if_else(messages["is_deleted"].fill_null(False), "", messages["text"])
        messages = messages.with_columns({"text": texts})
    rows = keep_columns(messages.where(~messages.is_null("unit")))
    digest = sha256(batch.task.encode() + rows.numbers("position").tobytes())
    name = f"messages-{digest.hexdigest()[:24]}"
    with job.writing(job.rows(name)) as file:
        file.write(rows.to_bytes())
    return Remembered(name, *np.unique(rows.numbers("unit"), return_counts=True))


def keep_columns(messages: Messages) -> Messages:
    """Return the columns that `history/` has, in its order, and without those that are all null."""
    names = [*_COLUMNS, *sorted(name for name in messages.names if name.startswith(KEPT))]
    return Messages.of({n: messages[n] for n in names if n == "text" or messages.has(n)})


def mask_history(messages: Messages, job: Job, cleaned: Messages | None = None) -> Messages:
    """Return all the messages masked, with stand-ins for their keys and traces of what is hidden.

    The dialogues that are whole in `cleaned` need not be masked a second time.
    """
    settings, key = job.settings, job.key
    # With no cleaned dialogues, these are old messages in which more is to be masked.
    shown = messages.without("hidden") if cleaned is None else messages
    cleaned = messages.slice(0, 0) if cleaned is None else cleaned
    ids = messages.numbers("dialogue_id")
    sizes = np.bincount(cleaned.numbers("dialogue_id"), minlength=ids[-1] + 1)
    is_whole = sizes == np.bincount(ids)
    others = _with_neighbours(shown).where(~is_whole[ids])
    both = [cleaned.where(is_whole[cleaned.numbers("dialogue_id")])]
    if len(others):
        from coarsen.cleaning.masking.masker import Masker  # It is slow to import.

        both.append(remask(Masker(settings), key, None, others, Report()))
    masked = Messages.concat(both)
    masked = masked.take(np.argsort(masked.numbers("dialogue_id"), kind="stable"))
    hidden = trace_hidden(messages, masked, key)
    if settings.pseudonyms:
        masked = renumber(masked, partial(_number_for_good, messages.values("position"), hidden))
    columns = {name: masked[name] for name in (*list_masked_columns(messages), "tool_call_id")}
    columns |= {name: conceal_all(messages[name], key) for name in ("group", "sender")}
    for name in IDS:
        gone = pc.if_else(masked[name].is_null(), messages[name], None)
        columns[name] = pc.coalesce(masked[name], conceal_all(gone, key))
    is_changed = pc.not_equal(masked["text"], messages["text"])
    keys = conceal_all(pc.if_else(is_changed, messages["text"], None), key)
    columns["text_key"] = pc.coalesce(messages["text_key"], keys)
    if remove_bots := find_bot_remover(settings):  # They are known by names that are masked now.
        is_bot = pa.array([bool(reason) for reason in remove_bots.find_reasons(messages)])
        columns["is_bot"] = pc.if_else(messages["author"].is_null(), messages["is_bot"], is_bot)
    return messages.with_columns(columns | {"hidden": hidden})


def _number_for_good(
    positions: list[int], hidden: list[str | None], _: int, row: int, column: str, place: int
) -> int:
    """Return a number that all chains agree on, and no other thread has: two may grow together."""
    return positions[row] << 32 | crc32(json.loads(str(hidden[row]))[column][place].encode())


def _choose_least_masked(messages: Messages) -> Messages:
    """Give a message that is in several chains its plainest form. Each hides its own names."""
    positions = messages.numbers("position")
    order = np.lexsort((pc.utf8_length(messages["hidden"]).fill_null(0).to_numpy(), positions))
    chosen = messages.take(order[positions[order].searchsorted(positions)])
    return chosen.with_columns({"unit": messages["unit"]})


def _with_neighbours(messages: Messages) -> Messages:
    """Let the messages that wait, and are masked one by one, know the people of their thread."""
    if not messages.has("left_out"):
        return messages
    units, people = messages.values("unit"), defaultdict[int, dict[str, None]](dict)
    for unit, author in zip(units, messages.values("author"), strict=True):
        if author and unit is not None:
            people[unit][author] = None
    mentions = messages.values("mentions")
    for row in np.flatnonzero(~messages.is_null("left_out")).tolist():
        text = messages["text"][row].as_py().casefold()
        named = (name for name in people[units[row]] if name[:3].casefold() in text)
        mentions[row] = [*(mentions[row] or ()), *named]
    return messages.with_columns({"mentions": mentions})
