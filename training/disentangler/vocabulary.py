"""The words that get vectors: those that many people use, in nearly any log."""

from collections import Counter
from collections.abc import Sequence

from coarsen.joining.disentangling.words import NAME, split_words
from training.disentangler.logs import AnnotatedLog

SIZE = 700
_REGULAR = 150
"""The name of anyone with this many messages is no word. So the bots' names are left out."""
_ALSO_NAMES = {"ubuntu"}  # The live CD's default nick.


def choose_words(logs: Sequence[AnnotatedLog]) -> list[str]:
    users, messages = Counter(), Counter()
    for log in logs:
        said = set()
        for message, *_ in log.messages:
            messages[message.details.author.lower()] += 1
            said.update((word, message.speaker) for word in split_words(message.text))
        users.update(word for word, _ in said)
    ranked = sorted(users, key=lambda word: (-users[word], word))
    words = [word for word in ranked if messages[word] < _REGULAR or word in _ALSO_NAMES]
    return [NAME, *words[: SIZE - 1]]
