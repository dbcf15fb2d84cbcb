"""The first network's conversations, as features for the second."""

from collections.abc import Mapping

import numpy as np

from coarsen.core.ragged import Ints
from coarsen.joining.disentangling.candidates import Pairs
from coarsen.joining.disentangling.choosing import CERTAIN, choose_parents, to_chances
from coarsen.joining.disentangling.events import AHEAD, REACH, Events, Sums, join_keys
from coarsen.joining.disentangling.features import Table, as_table, log_scale
from coarsen.joining.disentangling.window import Window
from coarsen.joining.disentangling.words import NOBODY

_WORTH_A_LOOK = CERTAIN // 200
_STEP = CERTAIN // 32


class Draft:
    """The conversations that the first network's scores give.

    `is_kept` tells which of that network's pairs are likely enough to be in `pairs`.
    """

    def __init__(
        self, window: Window, pairs: Pairs, scores: Ints, known: Mapping[int, int]
    ) -> None:
        chances, rows = to_chances(pairs, scores), window.rows
        self.is_kept = (chances >= _WORTH_A_LOOK) | (pairs.children == pairs.parents)
        self.pairs, self._chances = pairs.select(self.is_kept), chances[self.is_kept]
        self._window = window
        self._parents, self._roots = choose_parents(self.pairs, self._chances, known)
        self._alone = self._chances[self.pairs.starts]
        self._best = np.maximum.reduceat(self._chances, self.pairs.starts)
        self._as_reply = np.where(self.pairs.children == self.pairs.parents, 0, self._chances)
        self._replies = np.bincount(self.pairs.parents, self._as_reply).astype(np.int64)
        self._answers = np.where(self._parents == rows, NOBODY, self._parents)
        self._answered = Events(self._answers, rows)
        self._went_on = Events(self._roots, rows)
        self._took_part = Events(join_keys(self._roots, window.speakers), rows)
        self._until_reply = self._answered.around(rows, rows)[1]

    def describe_messages(self) -> Table:
        """Return the features of each message's place in the draft."""
        w, rows, roots = self._window, self._window.rows, self._roots
        since, until = self._went_on.around(roots, rows)
        return as_table(
            {
                "starts a conversation": self._alone // _STEP,
                "sureness": self._best // _STEP,
                "replies": log_scale(self._replies // _STEP),
                "until a reply": log_scale(self._until_reply),
                "distance to its parent": log_scale(rows - self._parents),
                "answers its author": w.speakers[self._answers] == w.speakers,
                "author started it": w.speakers[roots] == w.speakers,
                "conversation so far": log_scale(self._went_on.count(roots, rows - REACH, rows)),
                "conversation to come": log_scale(self._went_on.count(roots, rows, rows + AHEAD)),
                "since it went on": log_scale(since),
                "until it goes on": log_scale(until),
                "with the author's last": w.look_back(roots, w.since_own) == roots,
                "with the author's next": w.look_ahead(roots, w.until_own) == roots,
                "author's last started one": w.look_back(self._alone // _STEP, w.since_own, 0),
                "author's next starts one": w.look_ahead(self._alone // _STEP, w.until_own, 0),
                "replies to the author's last": log_scale(
                    w.look_back(self._replies // _STEP, w.since_own)
                ),
            }
        )

    def describe_pairs(self) -> Table:
        """Return the features of each pair's place in the draft.

        Here "I" wrote the message, "you" the candidate, and "there" is its conversation.
        """
        w, (mine, yours), roots = self._window, self.pairs, self._roots
        me, you, i_name = w.speakers[mine], w.speakers[yours], w.named[mine]
        there, earlier = roots[yours], mine - REACH
        joining = join_keys(mine, np.where(mine == yours, mine, there))
        chance_of, shared_with = Sums(joining, self._chances), w.overlap.by_group(roots)
        together = chance_of.look_up(joining)
        since_i_was, until_i_am = self._took_part.around(join_keys(there, me), mine)
        me_there, named_there = join_keys(there, me), join_keys(there, i_name)
        i_answered = Events(join_keys(self._answers, w.speakers), w.rows)
        since_i_answered, until_i_answer = i_answered.around(join_keys(yours, me), mine)
        since_answer, until_answer = self._answered.around(yours, mine)
        roots_before = w.look_back(roots, w.since_own)
        replier = w.look_ahead(w.speakers, self._until_reply)[mine]
        my_last, my_next = mine - w.since_own[mine], mine + w.until_own[mine]
        return as_table(
            {
                "chance": self._chances // _STEP,
                "chance's order": log_scale(self._chances // 8),
                "chance against": log_scale((CERTAIN - self._chances) // 8),
                "chance of there": together // _STEP,
                "its order": log_scale(together // 8),
                "is the draft's parent": self._parents[mine] == yours,
                "is in my conversation": roots[mine] == there,
                "is the start": there == yours,
                "others' replies": log_scale((self._replies[yours] - self._as_reply) // _STEP),
                "since a reply": log_scale(since_answer),
                "until another reply": log_scale(until_answer),
                "I replied before": since_i_answered <= REACH,
                "I reply later": until_i_answer <= AHEAD,
                "it answers me": (w.speakers[self._parents[yours]] == me) & (there != yours),
                "it answers my last": self._answers[yours] == my_last,
                "it answers whom I name": w.speakers[self._parents[yours]] == i_name,
                "it answers my parent": self._parents[yours] == self._parents[mine],
                "my parent answers it": self._parents[self._parents[mine]] == yours,
                "you reply to me": replier == you,
                "since it went on there": log_scale(self._went_on.around(there, mine)[0]),
                "there in between": log_scale(self._went_on.count(there, yours + 1, mine)),
                "mine there in between": log_scale(
                    self._took_part.count(me_there, yours + 1, mine)
                ),
                "yours there in between": log_scale(
                    self._took_part.count(join_keys(there, you), yours + 1, mine)
                ),
                "mine there": log_scale(self._took_part.count(me_there, earlier, mine)),
                "since I was there": log_scale(since_i_was),
                "until I am there": log_scale(until_i_am),
                "since whom I name was": log_scale(self._took_part.around(named_there, mine)[0]),
                "since my replier was": log_scale(
                    self._took_part.around(join_keys(there, replier), mine)[0]
                ),
                "I started it": w.speakers[there] == me,
                "whom I name started it": w.speakers[there] == i_name,
                "minutes since its start": log_scale(w.minutes[mine] - w.minutes[there]),
                "my last is there": roots_before[mine] == there,
                "my next's chance of there": chance_of.look_up(join_keys(my_next, there)) // _STEP,
                "my last's chance of there": chance_of.look_up(join_keys(my_last, there)) // _STEP,
                "who named me is there": w.look_back(roots, w.since_named)[mine] == there,
                "who names me is there": w.look_ahead(roots, w.until_named)[mine] == there,
                "shared with there": log_scale(shared_with.look_up(join_keys(mine, there))),
                "shared with its start": log_scale(w.overlap.between(mine, there)),
                "shared with you": log_scale(w.shared_with_speaker.look_up(join_keys(mine, you))),
                "my next shares with there": log_scale(
                    shared_with.look_up(join_keys(my_next, there))
                ),
            }
        )
