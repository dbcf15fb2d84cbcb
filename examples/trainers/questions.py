"""What the fine-tuned models are asked: some turns of a test dialogue, and the reply to them."""

import json
import random
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import coarsen

Messages = list[dict[str, str]]
LONGEST_PROMPT = 192


class Question(NamedTuple):
    context: Messages
    """Its replies have their `plan`."""
    plan: str
    reply: str


def read_chats(path: Path) -> list[Messages]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line)["messages"] for line in lines]


def read_plans(rows: coarsen.Packed) -> list[list[str]]:
    """Each dialogue's plans as the rows spell them. No dialogue may have been cut."""
    plans = {}
    for row in rows:
        ends = np.cumsum(row["lengths"])
        for dialogue, length, end in zip(row["dialogue_ids"], row["lengths"], ends, strict=True):
            runs = groupby(range(end - length, end), key=row["token_kinds"].__getitem__)
            texts = (rows.decode(row["input_ids"][[*at]]) for kind, at in runs if kind == rows.PLAN)
            plans[dialogue] = [coarsen.split_plan(text)[0] for text in texts]
    return [plans[dialogue] for dialogue in sorted(plans)]


def draw_questions(
    chats: list[Messages], plans: list[list[str]], tokenizer: Any, count: int
) -> list[Question]:
    """Draw one reply from each of `count` dialogues, with up to three turns before it."""
    chance, questions = random.Random(0), []
    for chat, own_plans in zip(chats, plans, strict=True):
        replies = [n for n, message in enumerate(chat) if message["role"] == "assistant"]
        for number, plan in zip(replies, own_plans, strict=True):
            chat[number]["plan"] = plan
        number = chance.choice(replies)
        reply = chat[number]
        for context in (chat[max(0, number - 3) : number], chat[number - 1 : number]):
            prompt = context and coarsen.reply_prompt(tokenizer, context, plan=reply["plan"])
            if 0 < len(prompt) <= LONGEST_PROMPT:
                questions.append(Question(context, reply["plan"], reply["content"]))
                break
    return chance.sample(questions, min(count, len(questions)))
