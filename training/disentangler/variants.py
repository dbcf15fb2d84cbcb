"""Other channels, made from the annotated one: quieter, slower, and with fewer nicks typed."""

import re
from random import Random

from training.disentangler.logs import AnnotatedLog
from training.disentangler.scoring import label_conversations

_CONTEXT = 300
_OPENING_NICK = re.compile(r"([^\s:,]+) ?[:,]?\s+(?=\S)")


def vary(log: AnnotatedLog, random: Random) -> AnnotatedLog:
    first = min(log.find_parents())
    log = log._replace(messages=log.messages[max(first - _CONTEXT, 0) :])
    log = thin(log, random.choice((0.25, 0.5, 0.75, 0.9)), random)
    log = slow_down(log, random.choice((1, 1, 1, 2, 5, 20)), random)
    return drop_nicks(log, random.choice((0, 0.1, 0.3, 0.8)), random)


def thin(log: AnnotatedLog, share: float, random: Random) -> AnnotatedLog:
    """Keep a share of the conversations, and of the people who speak only before them."""
    annotated = {line for link in log.links for line in link}
    lines = sorted(annotated)
    labels = label_conversations(log.links, lines)
    is_kept = {label: random.random() < share for label in dict.fromkeys(labels)}
    kept = {line for line, label in zip(lines, labels, strict=True) if is_kept[label]}
    speakers = dict(zip(log.lines, (each["sender"] for each in log.messages), strict=True))
    stay = {speaker for speaker in dict.fromkeys(speakers.values()) if random.random() < share}
    stay |= {speakers[line] for line in kept & speakers.keys()}
    kept |= {line for line in speakers.keys() - annotated if speakers[line] in stay}
    messages = [row for row, line in zip(log.messages, log.lines, strict=True) if line in kept]
    return AnnotatedLog(log.path, messages, {link for link in log.links if link[0] in kept})


def slow_down(log: AnnotatedLog, factor: int, random: Random) -> AnnotatedLog:
    minutes = sorted(factor * each["minute"] + random.randrange(factor) for each in log.messages)
    pairs = zip(log.messages, minutes, strict=True)
    return log._replace(messages=[row | {"minute": minute} for row, minute in pairs])


def drop_nicks(log: AnnotatedLog, share: float, random: Random) -> AnnotatedLog:
    """Take a share of the opening nicks away."""
    nicks = {each["author"].lower() for each in log.messages}
    messages = []
    for row in log.messages:
        text = row["text"]
        opening = _OPENING_NICK.match(text)
        if opening and opening[1].lower() in nicks and random.random() < share:
            row = row | {"text": text[opening.end() :]}
        messages.append(row)
    return log._replace(messages=messages)
