"""How many coarse tokens are nicknames: python -m benchmarks.nicknames DATA/irc/dev

The conversations are those that the logs' annotators linked, with each text as it was typed.
A token is a nickname if its source word is, in any case, that of someone in the conversation. That
also counts a speaker called `ubuntu`, so the share cannot reach zero. A token is lost if hiding
nicknames takes it away, and its word is not within the nickname of anyone in the whole log.
"""

import gzip
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from coarsen.annotation.annotator import Annotator
from coarsen.annotation.schemes.coarse import Coarse
from coarsen.annotation.schemes.registry import BUILT_IN
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.messages import Messages
from coarsen.core.settings import Settings

MESSAGE = re.compile(r"\[[\d:]+\] <(\S+)> (.*)")


def read_log(log: Path) -> tuple[Messages, str]:
    """A log's conversations, and the nicknames of all who speak in it."""
    with gzip.open(log, "rt", encoding="utf-8", errors="replace", newline="\n") as lines:
        messages = {n: found for n, line in enumerate(lines, 1) if (found := MESSAGE.match(line))}
    links = log.parent.parent / "links" / log.name.replace(".txt.gz", ".tsv")
    firsts: dict[int, int] = {}
    for line, parent in sorted(tuple(map(int, row.split())) for row in links.open()):
        firsts.setdefault(line, firsts.get(parent, parent))
    conversations: dict[int, list[re.Match[str]]] = {}
    for line in filter(messages.__contains__, firsts):
        conversations.setdefault(firsts[line], []).append(messages[line])
    everyone = " ".join({message[1].lower() for message in messages.values()})
    rows = [
        {"dialogue_id": number, "author": message[1], "text": message[2]}
        for number, conversation in enumerate(conversations.values())
        for message in conversation * (len(conversation) > 1)
    ]
    return Messages.from_rows(rows), everyone


def source_words(coarse: Coarse, tokens: Tokens) -> Iterator[tuple[int, str]]:
    """The utterance and the first word of each coarse token that has a source."""
    for row, (words, sources) in enumerate(zip(tokens.lists(), coarse.sources(), strict=True)):
        yield from ((row, words[places[0]].lower()) for places in sources if places)


def measure(folder: Path) -> dict[tuple[str, str], Counter[str]]:
    """For each scheme and kind of input, the counts of all tokens, nicknames and lost tokens."""
    annotator = Annotator(Settings())
    schemes = {name: entry.make(annotator) for name, entry in BUILT_IN.items() if name != "topic"}
    counts: dict[tuple[str, str], Counter[str]] = {}
    for log in sorted((folder / "logs").iterdir()):
        dialogues, everyone = read_log(log)
        present = [
            set(map(str.lower, names)) for names in dialogues.by_dialogue("author") for _ in names
        ]
        bare = dialogues.without("author")
        known = annotator.annotate_dialogues(dialogues, list(schemes))
        by_form = annotator.annotate_dialogues(bare, list(schemes))
        for name, scheme in schemes.items():
            before = set(source_words(scheme.extract(known.tokens, known.tags), known.tokens))
            kinds = {
                "not hidden": before,
                "with authors": set(source_words(known.coarse[name], known.tokens)),
                "by form alone": set(source_words(by_form.coarse[name], by_form.tokens)),
            }
            for kind, found in kinds.items():
                counts.setdefault((name, kind), Counter()).update(
                    all=len(found),
                    nicknames=sum(word in present[row] for row, word in found),
                    lost=sum(word not in everyone for _, word in before - found),
                )
    return counts


def main(folder: Path) -> None:
    print(f"{'scheme':16}{'':15}{'tokens':>8}{'nicknames':>11}{'lost':>8}")
    for (name, kind), count in measure(folder).items():
        nicknames, lost = count["nicknames"] / count["all"], count["lost"] / count["all"]
        print(f"{name:16}{kind:15}{count['all']:8,}{nicknames:11.1%}{lost:8.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
