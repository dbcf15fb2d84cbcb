"""`--drop bots`: take out bots' messages, and the bare calls to them.

A message with an author is a bot's if the name says so. One without an author is a bot's if it has
a stock wording, or if it follows a call and reads like a stored answer. A call is bare when it
holds a command and whom it is meant for, and no words of the caller's own.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

from coarsen.core.corpora import SPEAKER_MARKERS, Corpus
from coarsen.core.dialogue import Details, Dialogue, speakers_and_turns
from coarsen.core.report import Report


def keep_messages(dialogue: Dialogue, stays: Sequence[bool], corpus: Corpus) -> Dialogue:
    """The dialogue as if the other messages had never been sent. At least one must stay."""
    speakers, turns = speakers_and_turns(compress(dialogue.speakers, stays))
    return dialogue._replace(
        texts=list(compress(dialogue.texts, stays)),
        speakers=speakers,
        turns=turns,
        gaps=_in_style_of(dialogue.gaps, corpus.gaps(speakers, turns)) if dialogue.gaps else None,
        details=_relink(dialogue.details, stays) if dialogue.details else None,
    )


def _in_style_of(old: list[str], new: list[str]) -> list[str]:
    """The line opens and closes as it did, and gains no kind of marker that it did not use."""
    is_marked = any(marker in gap for gap in old for marker in SPEAKER_MARKERS)
    opening = _without_speakers(old[0])
    gaps = [f"{opening} {new[0]}".strip(), *new[1:-1], old[-1]]
    return gaps if is_marked else list(map(_without_speakers, gaps))


def _without_speakers(gap: str) -> str:
    return " ".join(marker for marker in gap.split() if marker not in SPEAKER_MARKERS)


def _relink(details: list[Details], stays: Sequence[bool]) -> list[Details]:
    """A reply to a message that goes now answers what that message answered."""
    above: dict[str | None, str | None] = {}
    kept = []
    for message, is_kept in zip(details, stays, strict=True):
        parent = above.get(message.reply_to, message.reply_to)
        if is_kept:
            kept.append(message._replace(reply_to=parent))
        elif message.message_id is not None:
            above[message.message_id] = parent
    return kept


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

    def __call__(self, dialogues: list[Dialogue], report: Report) -> list[Dialogue]:
        return [self._clean(dialogue, report) for dialogue in dialogues]

    def reasons(self, dialogue: Dialogue) -> list[str | None]:
        """Why each message goes, or None if it stays."""
        reasons: list[str | None] = []
        for number, text in enumerate(dialogue.texts):
            author = dialogue.details[number].author if dialogue.details else None
            if author is not None:
                is_bots = self._is_bot(author)
            else:
                is_answer = reasons[-1:] == [CALLS] and _is_stored_answer(dialogue, number)
                is_bots = is_answer or bool(_STOCK_WORDING.match(text))
            reasons.append(BOT_MESSAGES if is_bots else CALLS if self._is_call(text) else None)
        return reasons

    def _clean(self, dialogue: Dialogue, report: Report) -> Dialogue:
        reasons = self.reasons(dialogue)
        if not any(reasons):
            return dialogue
        for number, reason in enumerate(reasons):
            if reason:
                own = dialogue.details[number] if dialogue.details else Details()
                report.drop(reason, own.source or dialogue.source, own.record or dialogue.record)
        if all(reasons):
            return report.drop_dialogue(NOTHING_ELSE, dialogue)
        return keep_messages(dialogue, [reason is None for reason in reasons], self._corpus)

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


def _is_stored_answer(dialogue: Dialogue, number: int) -> bool:
    """Whether the message after a call is another speaker's, and long or impersonal."""
    text = dialogue.texts[number]
    if dialogue.turns[number] == dialogue.turns[number - 1]:
        return False
    if (words := len(text.split())) >= _LONG_ANSWER:
        return True
    return (words >= _SHORTEST_ANSWER or "://" in text) and not _PERSONAL.search(text)
