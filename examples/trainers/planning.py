"""Does a plan help? Fine-tune a model with plans and one without, and score their replies."""

import re
import time
from contextlib import chdir
from pathlib import Path
from typing import Any

import click
import torch
from transformers import AutoTokenizer

import coarsen
from examples.finetune import finetune
from examples.trainers.lsi import Lsi
from examples.trainers.questions import (
    Messages,
    Question,
    draw_questions,
    is_good_reply,
    read_chats,
)
from examples.trainers.tfidf import TfIdf
from examples.trainers.train import write_lines

CLEANING = {"drop": "bots", "min_turns": 3, "dedup": "near", "mask": "emails,ips,phones,secrets"}
LONGEST_REPLY, LONGEST_PLAN, REPLIES_AT_ONCE = 32, 16, 32


@torch.no_grad()
def generate(network: Any, tokenizer: Any, prompts: list[list[int]], tokens: int) -> list[str]:
    """Sample a continuation of each prompt. Prompts of like length share a batch."""
    torch.manual_seed(0)
    pad, texts = tokenizer.eos_token_id, [""] * len(prompts)
    order = sorted(range(len(prompts)), key=lambda number: len(prompts[number]))
    for start in range(0, len(order), REPLIES_AT_ONCE):
        batch = {number: prompts[number] for number in order[start : start + REPLIES_AT_ONCE]}
        width = max(map(len, batch.values()))
        ids = torch.tensor([[-1] * (width - len(each)) + each for each in batch.values()])
        written = network.eval().generate(
            ids.where(ids >= 0, pad).to(network.device),
            attention_mask=(ids >= 0).long().to(network.device),
            max_new_tokens=tokens,
            do_sample=True,
            temperature=0.7,
            top_k=20,
            pad_token_id=pad,
        )
        for number, new in zip(batch, written[:, width:], strict=True):
            texts[number] = tokenizer.decode(new, skip_special_tokens=True)
    return texts


def answer_without_plans(network: Any, tokenizer: Any, questions: list[Question]) -> list[str]:
    contexts = ([message | {"plan": None} for message in q.context] for q in questions)
    prompts = [coarsen.reply_prompt(tokenizer, context) for context in contexts]
    return generate(network, tokenizer, prompts, LONGEST_REPLY)


def choose_plans(network: Any, tokenizer: Any, questions: list[Question]) -> list[str | None]:
    """The plan comes in a step of its own, so that every reply has the same room."""
    prompts = [coarsen.reply_prompt(tokenizer, question.context) for question in questions]
    outputs = generate(network, tokenizer, prompts, LONGEST_PLAN)
    return [coarsen.split_plan(output)[0] for output in outputs]


def answer_by_plans(
    network: Any, tokenizer: Any, questions: list[Question], plans: list[str | None]
) -> list[str]:
    prompts = [
        coarsen.reply_prompt(tokenizer, question.context, plan=plan or "")
        for question, plan in zip(questions, plans, strict=True)
    ]
    return generate(network, tokenizer, prompts, LONGEST_REPLY)


def retrieve(kind: type[TfIdf], train: list[Messages], questions: list[Question]) -> list[str]:
    def words(text: str) -> str:
        return " ".join(re.findall(r"\w+", text.lower()))

    replies = {words(m["content"]): m["content"] for c in train for m in c if is_good_reply(m)}
    model = kind(list(replies), ())
    contexts = (" ".join(message["content"] for message in q.context) for q in questions)
    return [replies[model.respond(words(context))] for context in contexts]


def one_line(text: str) -> str:
    return " ".join(text.split())


def score(answers: dict[str, list[str]], folder: Path, data: Path) -> str:
    """Save the replies, and give the table of `coarsen evaluate`. The references come first."""
    for name, texts in answers.items():
        write_lines(folder / name, map(one_line, texts))
    references, *responses = answers
    with chdir(folder):  # The paths head the table's columns, so keep them short.
        return coarsen.evaluate(references, responses, train=data).to_table()


def samples(
    questions: list[Question], own_plans: list[str | None], answers: dict[str, list[str]]
) -> list[str]:
    """The first five questions, which were drawn at random."""
    lines = []
    for number, question in enumerate(questions[:5]):
        plans = {"own-plan": own_plans[number], "true-plan": question.plan}
        lines += ["", f"{'user':<10} {one_line(question.context[-1]['content'])}"]
        for name, texts in answers.items():
            plan = f"[{plans[name] or ''}] " if name in plans else ""
            lines.append(f"{name:<10} {plan}{one_line(texts[number])}")
    return lines


@click.command(context_settings={"show_default": True})
@click.argument("inputs", nargs=-1, required=True)
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="A folder.")
@click.option("--model", default="distilbert/distilgpt2", help="A hub name, or a folder.")
@click.option("--plan", default="activity-entity", help="The scheme of the plans.")
@click.option("--context", default=256, help="The tokens in a row.")
@click.option("--steps", default=100, help="For each of the two models.")
@click.option("--batch-size", default=1, help="The rows in a step.")
@click.option("--questions", "count", default=250, help="How many test replies to score.")
def main(
    inputs: tuple[str, ...],
    output: Path,
    model: str,
    plan: str,
    context: int,
    count: int,
    **how: int,
) -> None:
    """Build and clean INPUTS, fine-tune with and without plans, and score the test replies.

    \b
    Example:
      python -m examples.trainers.planning examples/logs -o out/finetune
    """
    data = output.resolve() / "dataset"
    built = coarsen.build(
        inputs, output=data, scheme=plan, split="80/10/10", workers=1, force=True, **CLEANING
    )
    click.echo(built.summary(), err=True)
    coarsen.export(data, output / "chats", to="jsonl", plan=plan, end_on_reply=True, force=True)

    def pack(name: str, **options: Any) -> Path:
        packed = coarsen.pack(data, output / name, model=model, workers=1, force=True, **options)
        click.echo(packed.summary(), err=True)
        return output / name

    tokenizer = AutoTokenizer.from_pretrained(model)
    questions = draw_questions(read_chats(output / "chats/test.jsonl"), tokenizer, count)
    answers = {"reference": [question.reply for question in questions]}

    network = finetune(pack("plain", context=context), output / "plain-model", model=model, **how)
    answers["no-plan"] = answer_without_plans(network, tokenizer, questions)
    rows = pack("planned", plan=plan, context=context)
    network = finetune(rows, output / "planned-model", model=model, **how)
    own_plans = choose_plans(network, tokenizer, questions)
    for name, plans in {"own-plan": own_plans, "true-plan": [q.plan for q in questions]}.items():
        answers[name] = answer_by_plans(network, tokenizer, questions, plans)
    train = read_chats(output / "chats/train.jsonl")
    answers |= {"tf-idf": retrieve(TfIdf, train, questions), "lsi": retrieve(Lsi, train, questions)}

    report = [
        score(answers, output / "replies", data),
        f"Own plans that were not whole, and count as empty: {own_plans.count(None)}",
        f"Processor time: {time.process_time() / 60:.1f} minutes",
        *samples(questions, own_plans, answers),
    ]
    write_lines(output / "results.txt", report)
    click.echo("\n".join(report))


if __name__ == "__main__":
    main()
