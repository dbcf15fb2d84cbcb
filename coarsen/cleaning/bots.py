"""`--drop bots`: take out bots' messages, and the bare calls to them.

A message with an author is a bot's if the name says so. One without an author is a bot's if it has
a stock wording, or if it follows a call and reads like a stored answer. A call is bare when it
holds a command and whom it is meant for, and no words of the caller's own.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from coarsen.core.corpora import SPEAKER_MARKERS, Corpus
from coarsen.core.messages import ASSISTANT, SYSTEM, TOOL, Messages
from coarsen.core.ragged import Bools
from coarsen.core.report import Report

BOT_MESSAGES = "bots' messages"
CALLS = "calls to bots"
NOTHING_ELSE = "dialogues of bots and calls alone"

# "bot" must be a word of its own or follow a job, since Talbot and mikebot are people.
_BOT_NAME = re.compile(
    r"""(?: (?i: ubott?u | ubot(?:wo)? | floodbotk? | (?:chan|nick|memo)serv | dpkg
               | meetingology | slackbot | automoderator | mee6 | dyno
               | (?:build|chat|eval|fact|faq|git|help|info|irc|log|meet|news|paste|supy|trivia)bot
               | (?:.*[-_.\ ])?bot | .*\[bot\] )
          | .*[a-z0-9]Bot
        ) [-_`\d]{0,6}""",
    re.VERBOSE,
)
_LONGEST_NAME = 100
_LONGEST_CALL = 120
_TELL = r"tell \s+ \S+ \s+ about (?:\s+\S+){1,3}"
_TOPIC = r"[-+]?\w\S*+ (?: \s+ [^\s|>]++ (?<![.,:?!]) ){0,2}"
_FOR_WHOM = r"(?: \s* [|>] \s* \S+ )?"
_CALL = re.compile(rf"(?: [^\s!]+ [:,] \s* )? ! (?: {_TELL} | {_TOPIC} {_FOR_WHOM} )", re.VERBOSE)
_CALL_BY_NAME = re.compile(
    rf"@? (?P<name>[^\s:,]++) (?: [:,]?\s+ {_TELL} | (?: [:,]\s* | \s+! ) \S++ {_FOR_WHOM} )",
    re.VERBOSE,
)
_STOCK_WORDING = re.compile(
    r"""(?: \S+ [:,]\ )?
        (?: Sorry,\ I\ don't\ know\ anything\ about\ \S
          | Factoid\ .{1,80}\ not\ found
          | (?:Error:\ )? I\ am\ only\ a\ bot
          | please\ see\ my\ private\ message$
          | Please\ don't\ flood[,;]\ use\ http
          | Package\ \S+\ does\ not\ exist\ in\ \S
          | (?:Package/file\ \S+\ does\ not\ exist | File\ \S+\ found\ in\ \S | Found:\ \S+,\ )
          | \w+\ bug\ \d+\ in\ .{1,80}\ ".{1,300}"\ \[
          | \S+\ .{1,300}\ In\ component\ \w+,\ is\ \w+\.
        )""",
    re.VERBOSE,
)
_SHORTEST_ANSWER, _LONG_ANSWER = 8, 25
"""In words."""
_PERSONAL = re.compile(r"(?i)\b(?:i|im|my|me|thanks|thank you|thx)\b|\?$")


class BotRemover:
    def __init__(self, corpus: Corpus, more_names: Iterable[str]) -> None:
        self._corpus = corpus
        self._names = {name.strip().removeprefix("@").casefold() for name in more_names}

    def __call__(self, messages: Messages, report: Report) -> Messages:
        reasons = np.array(self.find_reasons(messages), object)
        stays = ~reasons.astype(bool)
        if stays.all():
            return messages
        for reason in (BOT_MESSAGES, CALLS):
            report.drop_messages(reason, messages.where(reasons == reason))
        is_gone = ~np.logical_or.reduceat(stays, messages.offsets[:-1])
        stays = stays[~is_gone[messages.owners]]
        return keep_messages(
            report.drop_dialogues(NOTHING_ELSE, messages, is_gone), stays, self._corpus
        )

    def find_reasons(self, messages: Messages) -> list[str | None]:
        """Return why each message goes, or None if it stays."""
        reasons: list[str | None] = []
        turns = messages.values("turn")
        names = ("text", "author", "role", "utterance", "is_bot")
        rows = zip(*map(messages.values, names), strict=True)
        for row, (text, author, role, utterance, is_marked) in enumerate(rows):
            # What a chat's assistant or tool says is the data itself, even `!pip install`.
            is_data = role in (ASSISTANT, SYSTEM, TOOL)
            if is_marked is not None:
                is_bots = is_marked or (author or "").removeprefix("@").casefold() in self._names
            elif author is not None:
                is_bots = self._is_bot(author)
            else:
                follows_call = utterance and reasons[-1] == CALLS and turns[row] != turns[row - 1]
                is_answer = follows_call and _is_stored_answer(text)
                is_bots = not is_data and bool(is_answer or _STOCK_WORDING.match(text))
            is_call = not (is_bots or is_data) and self._is_call(text)
            reasons.append(BOT_MESSAGES if is_bots else CALLS if is_call else None)
        return reasons

    def _is_bot(self, name: str) -> bool:
        name = name.removeprefix("@")
        if name.casefold() in self._names:
            return True
        return len(name) <= _LONGEST_NAME and bool(_BOT_NAME.fullmatch(name))

    def _is_call(self, text: str) -> bool:
        if len(text) > _LONGEST_CALL:
            return False
        if "!" in text and _CALL.fullmatch(text):
            return True
        call = _CALL_BY_NAME.fullmatch(text)
        return bool(call and self._is_bot(call["name"]))


def _is_stored_answer(text: str) -> bool:
    """Return whether another speaker's message after a call is long or impersonal."""
    if (words := len(text.split())) >= _LONG_ANSWER:
        return True
    return (words >= _SHORTEST_ANSWER or "://" in text) and not _PERSONAL.search(text)


def keep_messages(messages: Messages, stays: Bools, corpus: Corpus) -> Messages:
    """Return dialogues as if the other messages had never been sent. Each must keep one."""
    if messages.has("reply_to"):
        messages = messages.with_columns({"reply_to": _relink(messages, stays)})
    kept = messages.where(stays)
    kept = kept.with_speakers(kept.numbers("speaker"))
    if not messages.has("closing"):
        return kept
    openings, closings = kept.values("opening"), kept.values("closing")
    old = zip(messages.firsts().values("opening"), messages.by_dialogue("closing"), strict=True)
    speakers, turns = kept.values("speaker"), kept.values("turn")
    for (start, stop), (opening, ends) in zip(pairwise(kept.offsets.tolist()), old, strict=True):
        if opening is not None and len(ends) > stop - start:
            gaps = corpus.gaps(speakers[start:stop], turns[start:stop])
            openings[start], *closings[start:stop] = _in_style_of([opening, *ends], gaps)
    return kept.with_columns({"opening": openings, "closing": closings})


def _in_style_of(old: list[str], new: list[str]) -> list[str]:
    """Return markers with which the line opens and closes as it did, and of no new kind."""
    is_marked = any(marker in gap for gap in old for marker in SPEAKER_MARKERS)
    opening = _without_speakers(old[0])
    gaps = [f"{opening} {new[0]}".strip(), *new[1:-1], old[-1]]
    return gaps if is_marked else list(map(_without_speakers, gaps))


def _without_speakers(gap: str) -> str:
    return " ".join(marker for marker in gap.split() if marker not in SPEAKER_MARKERS)


def _relink(messages: Messages, stays: Bools) -> list[str | None]:
    """Let a reply to a message that goes answer what that message answered."""
    above: dict[tuple[int, str | None], str | None] = {}
    parents = []
    links = zip(*map(messages.values, ("dialogue_id", "message_id", "reply_to")), strict=True)
    for (dialogue, own, parent), is_kept in zip(links, stays.tolist(), strict=True):
        parents.append(above.get((dialogue, parent), parent))
        if not is_kept and own is not None:
            above[dialogue, own] = parents[-1]
    return parents
