"""Take some messages out of a dialogue, and mend its speakers, turns, markers and replies."""

from collections.abc import Sequence
from itertools import compress

from coarsen.core.corpora import SPEAKER_MARKERS, Corpus
from coarsen.core.dialogue import Details, Dialogue, speakers_and_turns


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
