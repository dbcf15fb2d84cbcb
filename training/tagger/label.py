"""Step 2: let the teacher tag chat logs and other informal text. Finished shards are kept."""

from pathlib import Path
from random import Random

from coarsen.annotation.tagging.contractions import in_treebank_spelling
from coarsen.files.folders import replacing
from training.tagger.sentences import as_slashed, read_columns, read_irc_messages, words_of
from training.tagger.teacher import Teacher

SHARDS = 40
IRC_MESSAGES_PER_SHARD, MASC_SENTENCES_PER_SHARD = 1400, 700
_LONGEST_TEXT = 45
_PERSONAL = {"i", "you", "my", "me", "u", "?", "!", "@", "#"}


def label(data: Path, work: Path, shards: range = range(SHARDS)) -> None:
    teacher = Teacher(work / "teacher")
    sources = {
        "irc": (_distinct(_irc_messages(data)), IRC_MESSAGES_PER_SHARD),
        "masc": (_distinct(_masc_sentences(data)), MASC_SENTENCES_PER_SHARD),
    }
    for shard in shards:
        for source, (texts, size) in sources.items():
            path = work / f"{source}-{shard:03}.txt"
            if not path.exists():
                sentences = teacher.label(texts[shard * size : (shard + 1) * size])
                with replacing(path) as draft:
                    draft.write_text("\n".join(map(as_slashed, sentences)), encoding="utf-8")


def _irc_messages(data: Path) -> list[list[str]]:
    return in_treebank_spelling(read_irc_messages(data)).tokens.lists()


def _masc_sentences(data: Path) -> list[list[str]]:
    """MASC's own tags look automatic, so only its words are used, the most chat-like first."""
    texts = list(map(words_of, read_columns(data / "pos/masc.tsv.gz")))
    Random(0).shuffle(texts)
    return sorted(texts, key=lambda words: _PERSONAL.isdisjoint(map(str.lower, words)))


def _distinct(texts: list[list[str]]) -> list[list[str]]:
    usable = (words for words in texts if 0 < len(words) <= _LONGEST_TEXT)
    return list({" ".join(words).lower(): words for words in usable}.values())
