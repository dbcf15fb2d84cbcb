"""Chats come in whole: calls, reasoning, weights, exchanges and ranked replies."""

import json

import pytest

from coarsen.core.corpora import CHAT
from coarsen.readers.inputs import Inputs
from tests.readers.helpers import as_csv, as_jsonl, as_parquet, column, read, refusal, texts

CALL = {"id": "c1", "type": "function", "function": {"name": "sky", "arguments": '{"at": "Oslo"}'}}
TOOL = {"name": "sky", "parameters": {"type": "object"}}


def user(content, **more):
    return {"role": "user", "content": content, **more}


def reply(content, **more):
    return {"role": "assistant", "content": content, **more}


def as_json(dialogues, name):
    return [[each and json.loads(each) for each in values] for values in column(dialogues, name)]


@pytest.fixture(params=[("a.jsonl", as_jsonl), ("a.parquet", as_parquet)], ids=["json", "parquet"])
def save(request, write):
    name, spell = request.param
    return lambda *records: write(name, spell(*records))


def test_a_trace_keeps_its_tools_calls_results_and_reasoning(save):
    result = {"role": "tool", "content": "", "tool_call_id": "c1", "name": "sky"}
    messages = [user("Rain?"), reply(None, tool_calls=[CALL], reasoning_content=" Look. "), result]
    tools = [{"type": "function", "function": TOOL}]
    path = save({"messages": [*messages, reply("    No.\n")], "tools": tools})
    dialogues, report = read(path)
    assert dialogues[0].texts == ["Rain?", "", "", "    No.\n"] and not report.left_out
    assert as_json(dialogues, "tool_calls") == [[None, [CALL], None, None]]
    assert as_json(dialogues, "tools") == [[tools, None, None, None]]
    assert column(dialogues, "reasoning") == [[None, " Look. ", None, None]]
    assert column(dialogues, "tool_call_id") == [[None, None, "c1", None]]
    assert column(dialogues, "author") == [[None, None, "sky", None]]
    assert Inputs(path).corpus is CHAT


FUNCTION = {"name": "sky", "arguments": {"at": "Oslo"}}


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [user("Rain?"), reply(None, function_call=FUNCTION)], "functions": [TOOL]},
        {
            "conversations": [
                {"from": "human", "value": "Rain?"},
                {"from": "function_call", "value": json.dumps(FUNCTION)},
            ],
            "tools": json.dumps([TOOL]),
        },
        {"messages": [user("Rain?", functions=[TOOL]), reply(None, function_calls=[FUNCTION])]},
        {
            "messages": [
                user([{"type": "text", "value": "Rain?"}]),
                reply([{"type": "tool_call", "value": json.dumps(FUNCTION)}]),
            ],
            "tools": [TOOL],
        },
    ],
    ids=["function_call", "sharegpt", "on_a_message", "parts"],
)
def test_every_layout_of_a_call_gives_openais(save, record):
    dialogues, _ = read(save(record))
    assert (dialogues[0].texts, column(dialogues, "role")) == (
        ["Rain?", ""],
        [["user", "assistant"]],
    )
    assert as_json(dialogues, "tool_calls")[0][1] == [{"type": "function", "function": FUNCTION}]
    assert as_json(dialogues, "tools")[0][0] == [{"type": "function", "function": TOOL}]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"messages": [user([{"type": "image_url", "image_url": "x"}])]}, "type 'image_url'"),
        ({"messages": [user("<image> what?")], "images": ["a.png"]}, "the chat has 'images'"),
        (
            {"conversations": [{"from": "function_call", "value": "{torn"}]},
            "a tool call is not JSON",
        ),
        ({"messages": [user("a"), reply("b", weight=-1)]}, "the weight -1"),
        ({"messages": [user("a"), reply("hm", channel="analysis")]}, "channel 'analysis'"),
        ({"chosen": "The sky is blue.", "rejected": "The sky is green."}, "have no prompt"),
        ({"messages": [user("a"), reply([{"text": "b", "train": False}])]}, "not to be learned"),
        ({"question": "Which?", "choices": ["a", "b"], "answer": 1}, "no known layout"),
        ({"instruction": "Sing.", "output": ""}, "it has no reply"),
    ],
)
def test_a_chat_that_cannot_be_carried_is_a_bad_record(write, record, cause):
    assert cause in refusal(write("a.jsonl", as_jsonl(record)))


@pytest.mark.parametrize(
    ("of_reply", "of_record", "weight"),
    [
        ({"weight": 0}, {}, 0),
        ({"weight": 1}, {"label": True}, 1),
        ({"train": False}, {}, 0),
        ({"loss_mask": 0}, {}, 0),
        ({"label": False}, {}, 0),
        ({"masked": True}, {}, 0),
        ({}, {"weight": 0}, 0),
        ({}, {"label": False}, 0),
        ({}, {"kto_tag": 0}, 0),
        ({}, {"label": 0}, None),
    ],
)
def test_a_reply_marked_as_bad_has_no_weight(save, of_reply, of_record, weight):
    dialogues, _ = read(save({"messages": [user("a"), reply("b", **of_reply)], **of_record}))
    assert column(dialogues, "weight") == [[None, weight]]


@pytest.mark.parametrize(
    ("record", "fields", "expected"),
    [
        ({"instruction": "Add.", "input": "1 2", "output": " 3"}, (), ["Add.\n\n1 2", " 3"]),
        (
            {
                "instruction": "Go",
                "input": "",
                "output": "No",
                "system": "S",
                "history": [["a", "b"]],
            },
            (),
            ["S", "a", "b", "Go", "No"],
        ),
        ({"prompt": "def f():\n", "completion": "    pass\n"}, (), ["def f():\n", "    pass\n"]),
        ({"prompt": [user("a")], "completion": [reply("b")]}, (), ["a", "b"]),
        ({"question": "Who?", "context": "Bo ran.", "answer": "Bo"}, (), ["Who?\n\nBo ran.", "Bo"]),
        ({"conversation_id": "x", "conversation": [user("a"), reply("b")]}, (), ["a", "b"]),
        ({"messages": [user("a")], "response": "b"}, (), ["a", "b"]),
        ({"messages": [user("a"), reply("b")], "response": "b"}, (), ["a", "b"]),
        (
            {
                "system": "S",
                "messages": [{"role": "system", "content": "S"}, user("a"), reply("b")],
            },
            (),
            ["S", "a", "b"],
        ),
        ({"question": "Sum?", "answer": 3}, (), ["Sum?", "3"]),
        (
            {"p": "a", "q": "b", "r": {"s": "c"}},
            ("prompt=q", "prompt=p", "reply=r.s"),
            ["b\n\na", "c"],
        ),
    ],
)
def test_an_exchange_is_a_prompt_and_its_reply(save, record, fields, expected):
    dialogues, _ = read(save(record), field=fields)
    assert dialogues[0].texts == expected
    assert column(dialogues, "role")[0][-2:] == ["user", "assistant"]


def test_a_table_of_questions_is_still_read_by_its_fields(write):
    path = write("a.csv", as_csv([("Question", "Answer"), ("Why?", "So.")]))
    assert (texts(path), texts(path, field="text=answer")) == ([["Why?", "So."]], [["So."]])


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "q", "chosen": "good", "rejected": "bad"},
        {"prompt": [user("q")], "chosen": [reply("good")], "rejected": [reply("bad")]},
        {"chosen": [user("q"), reply("good")], "rejected": [user("q"), reply("bad")]},
        {
            "prompt": "q",
            "messages": [user("q"), reply("good")],
            "chosen": [user("q"), reply("good")],
            "rejected": [user("q"), reply("bad")],
        },
        {
            "conversations": [{"from": "human", "value": "q"}],
            "chosen": {"from": "gpt", "value": "good"},
            "rejected": {"from": "gpt", "value": "bad"},
        },
        {
            "input": {"messages": [user("q")]},
            "preferred_output": [reply("good")],
            "non_preferred_output": [reply("bad")],
        },
        {"messages": [user("q"), reply("good")], "rejected_response": "bad"},
        {"chosen": "\n\nHuman: q\n\nAssistant: good", "rejected": "\n\nHuman: q\n\nAssistant: bad"},
    ],
)
def test_a_preference_is_two_ranked_replies_to_one_prompt(save, record):
    dialogues, _ = read(save(record))
    assert [each.texts for each in dialogues] == [["q", "good"], ["q", "bad"]]
    assert column(dialogues, "rank") == [[None, 0], [None, 1]]
    assert column(dialogues, "weight") == [[None, None], [None, 0]]
    (prompt, good), (same, bad) = column(dialogues, "message_id")
    assert prompt == same and good != bad and column(dialogues, "reply_to") == [[None, prompt]] * 2


def said(id_, role, *replies, **more):
    return {"message_id": id_, "role": role, "text": id_, "replies": list(replies), **more}


def test_a_tree_gives_its_chains_without_what_was_deleted(write):
    spam = said("spam", "assistant", said("what?", "prompter"), deleted=True)
    tree = said(
        "q", "prompter", said("b", "assistant", rank=1), spam, said("a", "assistant", rank=0)
    )
    for record in (tree, {"message_tree_id": "q", "prompt": tree}):
        dialogues, report = read(write("a.jsonl", as_jsonl(record)))
        assert [each.texts for each in dialogues] == [["q", "b"], ["q", "a"]]
        assert column(dialogues, "rank") == [[None, 1], [None, 0]]
        assert report.left_out == {"deleted messages, and the replies below them": 2}


def test_reasoning_in_a_replys_text_gives_no_tokens(run, write):
    path = write("a.jsonl", as_jsonl({"messages": [user("a"), reply("<think>hm</think>\n\nyes")]}))
    assert run("tokenize", path).stdout == "a __eou__ __eot__ yes __eou__ __eot__\n"


def test_every_spelling_of_a_role_is_one_speaker(write):
    said = [{"role": role, "content": "a"} for role in ("user", "gpt", "USER ", "Assistant.")]
    assert read(write("a.jsonl", as_jsonl({"messages": said})))[0][0].speakers == [0, 1, 0, 1]


def test_reasoning_beside_an_exchange_is_its_replys(save):
    dialogues, _ = read(save({"question": "a", "reasoning": "Let me see.", "answer": "b"}))
    assert column(dialogues, "reasoning") == [[None, "Let me see."]]
    dialogues, _ = read(save({"question": "a", "reasoning": "off", "answer": "b"}))
    assert column(dialogues, "reasoning") == [[None, None]]


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (user([{"type": "tool_result", "tool_use_id": "c1", "content": "3C"}]), "3C"),
        ({"role": "tool", "content": {"rain": False}}, '{"rain": false}'),
        ({"role": "environment", "content": [{"type": "city"}]}, '[{"type": "city"}]'),
    ],
)
def test_every_layout_of_a_result_is_a_tools_message(write, result, text):
    record = {"messages": [user("Rain?"), reply(None, tool_calls=[CALL]), result]}
    last = read(write("a.jsonl", as_jsonl(record)))[0][0].details[-1]
    assert (last.role, last.text) == ("tool", text)


def test_a_prompt_may_be_a_list_of_parts(write):
    record = {"prompt": [{"type": "text", "text": "a"}], "completion": "b"}
    assert texts(write("a.jsonl", as_jsonl(record))) == [["a", "b"]]


def test_a_chat_is_exact_under_any_name_and_in_rows(save, write):
    messages = [user("a"), reply("    b\n", weight=0)]
    table = as_csv([("id", "messages"), (1, json.dumps(messages))])
    rows = as_csv(
        [("id", "role", "content", "weight"), (1, "user", "a", ""), (1, *messages[1].values())]
    )
    for path, fields in (
        (save({"traj": messages}), "messages=traj"),
        (write("a.csv", table), ()),
        (write("b.csv", rows), "dialogue=id"),
    ):
        dialogues, _ = read(path, field=fields)
        assert (dialogues[0].texts, column(dialogues, "weight")) == (["a", "    b\n"], [[None, 0]])


@pytest.mark.parametrize("key", ["input", "args", "parameters"])
def test_a_calls_arguments_stay_whole_under_any_name(write, key):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Look."}]},
        {"type": "tool_use", "name": "sky", key: {"at": None}},
    ]
    dialogues, _ = read(write("a.jsonl", as_jsonl({"messages": [user("a"), reply(parts)]})))
    [call] = as_json(dialogues, "tool_calls")[0][1]
    assert call["function"] == {"name": "sky", "arguments": {"at": None}}
    assert column(dialogues, "reasoning") == [[None, "Look."]]


def test_details_of_reasoning_are_counted(write):
    said = [user("a"), reply("b", reasoning_details=[{"type": "reasoning.encrypted"}])]
    _, report = read(write("a.jsonl", as_jsonl({"messages": said})))
    assert report.left_out == {"details of reasoning": 1}


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("prompt,completion\ndef f():,    return 1\n", ["def f():", "    return 1"]),
        ('prompt,completion\n"a,\n b",  c\n', ["a,\n b", "  c"]),
        ('prompt,completion\na,  "b, c"\n', ["a", "b, c"]),
        ("prompt,completion\na, b\n", ["a", "b"]),
        ("prompt, completion\na,  b\n", ["a", "b"]),
    ],
)
def test_a_cell_keeps_its_indentation_but_not_its_padding(write, table, said):
    assert texts(write("a.csv", table)) == [said]
