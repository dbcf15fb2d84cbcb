"""What the fine-tuned models are asked: some turns of a test dialogue, and the reply to them."""

import json
import random
from pathlib import Path
from typing import Any, NamedTuple

import coarsen

Messages = list[dict[str, str]]
LONGEST_PROMPT = 192


class Question(NamedTuple):
    context: Messages
    """Its replies have their `plan`."""
    plan: str
    reply: str


def read_chats(path: Path) -> list[Messages]:
    """Read chats that were exported with plans, and give each reply's plan a key of its own."""
    with path.open(encoding="utf-8") as lines:
        chats = [json.loads(line)["messages"] for line in lines]
    for message in (message for chat in chats for message in chat):
        if message["role"] == "assistant":
            message["plan"], message["content"] = coarsen.split_plan(message["content"])
    return chats


def is_good_reply(message: dict[str, Any]) -> bool:
    return message["role"] == "assistant" and bool(message.get("weight", 1))


def draw_questions(chats: list[Messages], tokenizer: Any, count: int) -> list[Question]:
    """Draw one reply from each of `count` dialogues, with up to three turns before it."""
    chance, questions = random.Random(0), []
    for chat in chats:
        if not (replies := [n for n, message in enumerate(chat) if is_good_reply(message)]):
            continue
        number = chance.choice(replies)
        reply = chat[number]
        for context in (chat[max(0, number - 3) : number], chat[number - 1 : number]):
            prompt = context and coarsen.reply_prompt(tokenizer, context, plan=reply["plan"])
            if 0 < len(prompt) <= LONGEST_PROMPT:
                questions.append(Question(context, reply["plan"], reply["content"]))
                break
    return chance.sample(questions, min(count, len(questions)))
