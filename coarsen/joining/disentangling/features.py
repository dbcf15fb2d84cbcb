"""What the networks know of a message, and of a message with a candidate for its parent.

Every feature is a small whole number. Distances and counts are on a logarithmic scale.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Bools, Ints
from coarsen.joining.disentangling.candidates import Pairs
from coarsen.joining.disentangling.events import AHEAD, REACH, Events, join_keys
from coarsen.joining.disentangling.window import Window
from coarsen.joining.disentangling.words import NOBODY

Table: TypeAlias = NDArray[np.int8]
"""A row for each feature, and a column for each message or pair."""

_YES = 16
_SCALE = np.array([((1 + number) ** 4).bit_length() - 1 for number in range(512)], np.int8)


def log_scale(values: Ints) -> Ints:
    """Return four times the logarithm to base 2 of one more than each value, from 0 to 36."""
    return _SCALE.take(values, mode="clip")


def as_table(features: dict[str, Ints | Bools]) -> Table:
    table = np.array(list(features.values()), np.int8)
    table[[values.dtype == bool for values in features.values()]] *= _YES
    return table


def describe_messages(window: Window) -> Table:
    """Return the features of each message."""
    w, rows, speakers, minutes = window, window.rows, window.speakers, window.minutes
    names_anyone = w.named >= 0
    earlier, later = np.maximum(rows - REACH, 0), rows + AHEAD
    before, after = np.maximum(rows - 1, 0), np.minimum(rows + 1, len(rows) - 1)
    own = w.spoke.count(speakers, earlier, later)
    # A bot is known by speaking straight after commands, whatever its name.
    obeyed = Events(np.where(w.is_command[before], speakers, NOBODY), rows)
    since_turning = w.named_whom.around(join_keys(speakers, w.named), rows)[0]
    turned = Events(np.where(names_anyone & (since_turning > REACH), speakers, NOBODY), rows)
    asked = Events(np.where(w.has_question, speakers, NOBODY), rows)
    recent = np.maximum(rows[:, None] - np.arange(1, 17), 0)

    def share_of_own(events: Events) -> Ints:
        return 32 * events.count(speakers, earlier, later) // (own + 1)

    def minutes_back(distances: Ints) -> Ints:
        return log_scale(
            np.where(distances > REACH, 511, minutes - w.look_back(minutes, distances))
        )

    def minutes_ahead(distances: Ints) -> Ints:
        return log_scale(
            np.where(distances > AHEAD, 511, w.look_ahead(minutes, distances) - minutes)
        )

    return as_table(
        {
            "length": log_scale(w.lengths),
            "rare words": log_scale(w.overlap.totals),
            "asks": w.has_question,
            "is an action": w.is_action,
            "is a command": w.is_command,
            "follows a command": w.is_command[before],
            "names somebody": names_anyone,
            "names two": w.also_named >= 0,
            "opens with a name": w.has_name_first,
            "the name is a guess": w.is_name_guessed > 0,
            "since the named one spoke": log_scale(w.spoke.around(w.named, rows)[0]),
            "since the author named that one": log_scale(since_turning),
            "names the last one named": names_anyone & (w.named == w.last_to),
            "names who named the author": names_anyone & (w.named == w.last_from),
            "author is new": w.since_own > REACH,
            "since the author spoke": log_scale(w.since_own),
            "minutes since the author spoke": minutes_back(w.since_own),
            "until the author speaks": log_scale(w.until_own),
            "minutes until the author speaks": minutes_ahead(w.until_own),
            "since the author was named": log_scale(w.since_named),
            "minutes since the author was named": minutes_back(w.since_named),
            "named since the author spoke": w.since_named < w.since_own,
            "until the author is named": log_scale(w.until_named),
            "named before the author speaks": w.until_named < w.until_own,
            "since the author named anyone": log_scale(w.since_naming),
            "until the author names anyone": log_scale(w.until_naming),
            "author's last named somebody": w.look_back(w.named, w.since_own) >= 0,
            "author's next names somebody": w.look_ahead(w.named, w.until_own) >= 0,
            "author's last asked": w.look_back(w.has_question.astype(int), w.since_own) > 0,
            "author's next asks": w.look_ahead(w.has_question.astype(int), w.until_own) > 0,
            "shared with the closest": log_scale(w.overlap.between(rows, rows - w.overlap.closest)),
            "length of the author's last": log_scale(w.look_back(w.lengths, w.since_own)),
            "length of the author's next": log_scale(w.look_ahead(w.lengths, w.until_own)),
            "shared with the author's last": log_scale(w.overlap.between(rows, rows - w.since_own)),
            "shared with the author's earlier": log_scale(
                w.shared_with_speaker.look_up(join_keys(rows, speakers))
            ),
            "author's messages so far": log_scale(w.spoke.count(speakers, earlier, rows)),
            "author's recent messages": log_scale(w.spoke.count(speakers, rows - 20, rows)),
            "author's coming messages": log_scale(w.spoke.count(speakers, rows + 1, later)),
            "times the author was named": log_scale(w.was_named.count(speakers, earlier, rows)),
            "people the author named": log_scale(turned.count(speakers, earlier, later)),
            "author's habit of naming": share_of_own(w.named_anyone),
            "author's habit of asking": share_of_own(asked),
            "author's habit of obeying": share_of_own(obeyed),
            "minutes since the last message": log_scale(minutes - minutes[before]),
            "minutes until the next message": log_scale(minutes[after] - minutes),
            "minutes for the recent messages": log_scale(minutes - minutes[recent[:, -1]]),
            "recent speakers": 2 * (w.until_own[recent] >= rows[:, None] - recent).sum(axis=1),
            "recent naming": 2 * names_anyone[recent].sum(axis=1),
        }
    )


def describe_pairs(window: Window, pairs: Pairs) -> Table:
    """Return the features of each pair. "I" wrote the message, and "you" the candidate."""
    w, (mine, yours) = window, pairs
    me, you, distance = w.speakers[mine], w.speakers[yours], mine - yours
    i_name, you_name, my_partner = w.named[mine], w.named[yours], w.partners[mine]
    since_i_named, until_i_name = w.named_whom.around(join_keys(me, you), mine)
    since_you_named, until_you_name = w.named_whom.around(join_keys(you, me), mine)
    since_you_spoke, until_you_speak = w.spoke.around(you, mine)
    my_last, my_next = mine - w.since_own[mine], mine + w.until_own[mine]
    return as_table(
        {
            "is itself": distance == 0,
            "is just before": distance == 1,
            "distance": log_scale(distance),
            "minutes": log_scale(w.minutes[mine] - w.minutes[yours]),
            "same author": me == you,
            "I name you": (i_name == you) | (w.also_named[mine] == you),
            "you name me": (you_name == me) | (w.also_named[yours] == me),
            "we name the same": (i_name == you_name) & (i_name >= 0),
            "I name your partner": (i_name == w.partners[yours]) & (i_name >= 0),
            "you name my partner": (you_name == my_partner) & (you_name >= 0),
            "we have one partner": (my_partner == w.partners[yours]) & (my_partner >= 0),
            "you are my partner": my_partner == you,
            "I am your partner": w.partners[yours] == me,
            "I last named you": w.last_to[mine] == you,
            "I next name you": w.next_to[mine] == you,
            "you last named me": w.last_from[mine] == you,
            "you next name me": w.next_from[mine] == you,
            "you had last named me": w.last_to[yours] == me,
            "you went on to name me": w.next_to[yours] == me,
            "I was the next to name you": w.next_from[yours] == me,
            "I next name whom you name": (w.next_to[mine] == you_name) & (you_name >= 0),
            "I name who next named you": (w.next_from[yours] == i_name) & (i_name >= 0),
            "since I named you": log_scale(since_i_named),
            "until I name you": log_scale(until_i_name),
            "since you named me": log_scale(since_you_named),
            "until you name me": log_scale(until_you_name),
            "I named you in between": since_i_named < distance,
            "you named me in between": since_you_named < distance,
            "I was named in between": w.since_named[mine] < distance,
            "you were named in between": w.until_named[yours] < np.minimum(distance, AHEAD),
            "since you spoke": log_scale(since_you_spoke),
            "until you speak": log_scale(until_you_speak),
            "is your latest": since_you_spoke == distance,
            "your messages in between": log_scale(
                w.own_before.take(mine - since_you_spoke, mode="clip") - w.own_before[yours]
            ),
            "I spoke in between": my_last > yours,
            "from my last to it": log_scale(yours - my_last),
            "from it to my last": log_scale(my_last - yours),
            "shared words": log_scale(w.overlap.between(mine, yours)),
            "shared with my last": log_scale(w.overlap.between(my_last, yours)),
            "shared with my next": log_scale(w.overlap.between(my_next, yours)),
            "shared with your next": log_scale(w.overlap.between(mine, yours + w.until_own[yours])),
        }
    )
