"""Calls and reasoning under the model families' real templates, which TRL carries."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import coarsen
from coarsen.packing.chats import ChatEncoder
from coarsen.packing.model import describe_tokenizer
from coarsen.packing.sequences import Job, convert_chat
from coarsen.store.chat import Chat, ChatMessage
from coarsen.store.manifest import Stream
from coarsen.store.packed import PLAN, REPLY
from tests.packing.helpers import runs_of
from tests.packing.models import make_tokenizer

if not find_spec("trl"):
    pytest.skip("needs the templates of trl", allow_module_level=True)
FOLDER = Path(find_spec("trl").origin).with_name("chat_templates")
MARKER = re.compile(
    r"<\|\w+\|?>|<\w+\|>|<\uff5c[^<>\s]+\uff5c>|</?(?:think|tool_call)>|<\w+_of_turn>"
)
DEEPSEEK_END = "<\uff5cend▁of▁sentence\uff5c>"

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string", "description": "d"}}}
FUNCTION = {"name": "weather", "description": "d", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": FUNCTION}]
RESULT = {"role": "tool", "tool_call_id": "c12345678", "name": "weather", "content": "3C"}


def user(content):
    return {"role": "user", "content": content}


def reply(content, reasoning=None, **more):
    more |= {"reasoning_content": reasoning} if reasoning else {}
    return {"role": "assistant", "content": content, **more}


def call(*arguments, content="", reasoning=None):
    functions = ({"name": "weather", "arguments": each} for each in arguments)
    calls = [{"id": "c12345678", "type": "function", "function": each} for each in functions]
    return reply(content, reasoning, tool_calls=calls)


REASONED = [user("Q1"), reply("A1", "R1"), user("Q2"), reply("A2", "R2")]
INLINE = [
    user("Q1"),
    reply("<think>\nR1\n</think>\n\nA1"),
    user("Q2"),
    reply("<think>\nR2\n</think>\n\nA2"),
]


@cache
def load(family):
    if not (path := FOLDER / f"{family}.jinja").exists():
        pytest.skip(f"this trl has no template {family}")
    tokenizer = make_tokenizer(template=(template := path.read_text("utf-8")))
    tokenizer.add_tokens(sorted(set(MARKER.findall(template))), special_tokens=True)
    return tokenizer, ChatEncoder(model := describe_tokenizer(tokenizer)), model


class Packing:
    def __init__(self, family, messages, tools=None, context=9000, plan=None, loss="replies"):
        self.tokenizer, encoder, model = load(family)
        extras = ({k: v for k, v in m.items() if k not in ("role", "content")} for m in messages)
        chat = [
            ChatMessage(m["role"], m["content"], own, ["word"])
            for m, own in zip(messages, extras, strict=True)
        ]
        job = Job(model, None, context, plan, loss == "all", None, skip_bad=False)
        self.result = convert_chat(Chat(7, chat, tools), job, encoder)
        self.ids = [np.frombuffer(each, np.int32).tolist() for each in self.result.ids]

    def learned(self, kind=REPLY):
        sequences = zip(self.ids, self.result.kinds, strict=True)
        return [self.tokenizer.decode(run) for each in sequences for run in runs_of(kind, *each)]

    def expected(self, messages, **options):
        return self.tokenizer.apply_chat_template(messages, return_dict=False, **options)


CALLS = {
    "qwen3": '<tool_call>\n{"name": "weather", "arguments": {"city": "Oslo"}}\n'
    "</tool_call><|im_end|>",
    "llama3_1": '{"name": "weather", "parameters": {"city": "Oslo"}}<|eot_id|>',
    "gptoss": ' to=functions.weather<|channel|>commentary json<|message|>{"city": "Oslo"}<|call|>',
    "gemma4": '<|tool_call>call:weather{city:<|"|>Oslo<|"|>}<tool_call|><|tool_response>',
    "glm4moe": "\n<think></think>\n<tool_call>weather\n<arg_key>city</arg_key>\n"
    "<arg_value>Oslo</arg_value>\n</tool_call><|observation|>",
}


@pytest.mark.parametrize("arguments", [{"city": "Oslo"}, '{"city": "Oslo"}'])
@pytest.mark.parametrize("family", CALLS)
def test_a_call_is_learned_with_its_stop_and_its_result_is_not(family, arguments):
    packing = Packing(family, [user("Q"), call(arguments), RESULT, reply("A")], TOOLS)
    first, second = packing.learned()
    assert first == CALLS[family]
    assert re.fullmatch(r"[^A3]*A<[|\w]+>", second)
    expected = packing.expected(
        [user("Q"), call({"city": "Oslo"}), RESULT, reply("A")], tools=TOOLS
    )
    stop = packing.tokenizer.encode("<|user|>") if family == "glm4moe" else []
    assert packing.ids == [expected + stop]
    assert not packing.result.left_out


def test_deepseek_gets_arguments_as_text_and_its_lack_of_definitions_is_counted():
    packing = Packing("deepseekv3", [user("Q"), call({"city": "Oslo"}), RESULT, reply("A")], TOOLS)
    first, second = packing.learned()
    assert 'weather\n```json\n{"city": "Oslo"}\n```' in first
    assert first.endswith(DEEPSEEK_END)
    assert second == f"A{DEEPSEEK_END}"
    [(unit, reason)] = packing.result.left_out
    assert (unit, reason[:16]) == ("pieces", "tool definitions")


@pytest.mark.parametrize(
    ("family", "message", "cause"),
    [
        ("phi3", call({}), "cannot show the calls"),
        ("gptoss", call({}, {}), "cannot show several calls"),
        ("deepseek_r1_distill", call({}, content="wait"), "cannot show the calls"),
        ("llama3_1", call('{"city": '), "no JSON"),
        ("qwen3", reply("", tool_calls=[{"type": "custom"}]), "names no function"),
    ],
)
def test_a_call_that_the_template_cannot_show_refuses_the_dialogue(family, message, cause):
    with pytest.raises(coarsen.CoarsenError, match=f"refuses dialogue 7: .*{cause}"):
        Packing(family, [user("Q"), message, RESULT, reply("A")], TOOLS)


REASONING = {
    "qwen3": "<think>\nR#\n</think>\n\nA#<|im_end|>",
    "deepseek_r1_distill": f"R#\n</think>\n\nA#{DEEPSEEK_END}",
    "glm4moe": "\n<think>R#</think>\nA#<|user|>",
    "gptoss": "<|channel|>analysis<|message|>R#<|end|><|start|>assistant"
    "<|channel|>final<|message|>A#<|return|>",
}


@pytest.mark.parametrize(
    ("family", "messages"),
    [*((family, REASONED) for family in REASONING), *((f, INLINE) for f in [*REASONING][:3])],
)
def test_each_reply_is_learned_once_with_its_reasoning_after_the_generation_prompt(
    family, messages
):
    packing = Packing(family, messages)
    assert packing.learned() == [REASONING[family].replace("#", n) for n in "12"]
    for ids, kinds, before in zip(packing.ids, packing.result.kinds, (1, 3), strict=True):
        prompt = packing.expected(messages[:before], add_generation_prompt=True)
        assert ids[: kinds.index(REPLY)] == prompt
        assert (
            coarsen.reply_prompt(packing.tokenizer, messages[:before], reasoning="R")[: len(prompt)]
            == prompt
        )
    assert (packing.result.learned_replies, packing.result.left_out) == (2, {})


def test_a_prompt_with_empty_reasoning_ends_before_the_answer():
    tokenizer, *_ = load("qwen3")
    expected = Packing("qwen3", REASONED).expected(
        [user("Q")], add_generation_prompt=True, enable_thinking=False
    )
    assert coarsen.reply_prompt(tokenizer, [user("Q")], reasoning="") == expected


def test_the_steps_of_a_task_share_their_sequence():
    task = [user("Q1"), call({}, reasoning="R1"), RESULT, reply("A1", "R2")]
    packing = Packing("qwen3", [*task, user("Q2"), reply("A2", "R3")], TOOLS)
    assert packing.ids[0] == packing.expected(task, tools=TOOLS)
    assert [text[8:10] for text in packing.learned()] == ["R1", "R2", "R3"]
    assert len(packing.ids) == 2


@pytest.mark.parametrize("family", ["deepseek_r1_distill", "deepseekv3"])
def test_deepseek_learns_the_reasoning_of_every_call(family):
    steps = [user("Q"), call({}, reasoning="R1"), RESULT, call({}, reasoning="R2"), RESULT]
    first, second = Packing(family, steps).learned()
    assert first.startswith("R1\n</think>\n\n<\uff5ctool▁calls▁begin")
    assert second == "<think>\n" + first.replace("R1", "R2")


def test_reasoning_that_has_no_place_is_counted():
    packing = Packing("llama3_1", REASONED)
    assert packing.ids == [packing.expected(REASONED)]
    assert packing.learned() == ["A1<|eot_id|>", "A2<|eot_id|>"]
    reason = "replies' reasoning that the chat template has no place for"
    assert packing.result.left_out == {("pieces", reason): 2}


@pytest.mark.parametrize("messages", [REASONED, INLINE])
@pytest.mark.parametrize("family", ["qwen3", "deepseek_r1_distill"])
def test_a_plan_stands_between_the_reasoning_and_the_answer(family, messages):
    packing = Packing(family, messages, plan=Stream("noun"))
    assert packing.learned(PLAN) == ["[word]", "[word]"]
    reasoning, answer = packing.learned()[:2]
    assert reasoning.endswith("R1\n</think>\n\n")
    assert answer.startswith(" A1<")
    prompt = coarsen.reply_prompt(packing.tokenizer, messages[:1], plan="word", reasoning="R1")
    assert prompt == packing.ids[0][: packing.result.kinds[0].rindex(PLAN) + 1]


@pytest.mark.parametrize("loss", ["replies", "all"])
@pytest.mark.parametrize("context", [60, 150, 9000])
def test_a_long_dialogue_teaches_each_good_reply_once_and_whole(context, loss):
    replies = [reply(f"A{n}", f"R{n}" * (n % 3 > 0), weight=int(n != 4)) for n in range(10)]
    messages = [each for n in range(10) for each in (user(f"Q{n}"), replies[n])]
    packing = Packing("qwen3", messages, context=context, loss=loss)
    assert max(map(len, packing.ids)) <= context
    learned = "".join(text for kind in (REPLY, REPLY + 1) for text in packing.learned(kind))
    expected = [f"A{n}" for n in range(10) if n != 4] + ["R1", "R2", "R5", "R7", "R8"]
    expected += [f"Q{n}" for n in range(10) if loss == "all"]
    assert sorted(re.findall(r"[AQR]\d", learned)) == sorted(expected)


def test_a_reply_whose_reasoning_does_not_fit_is_not_learned_without_it():
    messages = [user("Q1"), reply("A1", "word " * 99), *REASONED[2:]]
    packing = Packing("qwen3", messages, context=80)
    assert packing.learned() == [REASONING["qwen3"].replace("#", "2")]
    assert [unit for unit, _ in packing.result.left_out] == ["replies"]


def test_a_special_token_in_a_call_in_reasoning_or_in_a_tool_stays_text():
    end = "<|im_end|>"
    tools = json.loads(json.dumps(TOOLS).replace('"d"', f'"{end}"'))
    messages = [
        user("Q"),
        call({end: end}, content=f"<think>{end}</think>"),
        RESULT,
        reply("A", end),
    ]
    packing = Packing("qwen3", messages, tools)
    assert [text.count(end) for text in packing.learned()] == [4, 2]
    [ids] = packing.ids
    assert packing.tokenizer.decode(ids) == packing.tokenizer.decode(
        packing.expected(messages, tools=tools)
    )
    assert ids.count(packing.tokenizer.convert_tokens_to_ids(end)) == 5
