import json

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.exporters.export import export

DIALOGUES = (
    'Hi, "you"\u2028é __eou__ __eot__ Hello! __eou__ Well? __eou__ __eot__ Bye __eou__ __eot__\n'
    "Anyone? __eou__ __eot__\n"
)
EXCHANGE = [("user", 'Hi, "you"\u2028é'), ("assistant", "Hello!\nWell?")]


def chats(path):
    records = map(json.loads, path.read_text().splitlines())
    return [[(m["role"], m["content"]) for m in record["messages"]] for record in records]


def test_a_turn_is_a_message_of_the_text_as_it_was_typed(build_text, out):
    done = export(build_text(DIALOGUES), out, to="jsonl")
    assert chats(out / "train.jsonl") == [[*EXCHANGE, ("user", "Bye")], [("user", "Anyone?")]]
    assert done["train"] == (2, {"with no reply": 1})
    assert [path.name for path in out.iterdir()] == ["train.jsonl"]


def test_ending_on_a_reply_counts_what_it_drops(build_text, out):
    done = export(build_text(DIALOGUES), out, to="jsonl", end_on_reply=True)
    assert chats(out / "train.jsonl") == [EXCHANGE]
    assert done["train"].notes == {
        "with no reply, left out": 1,
        "without the user's last message": 1,
    }


def test_all_who_answer_are_one_assistant(build_text, out):
    speakers = ["first", "second", "third", "first"]
    thread = " ".join(f"<{speaker}_speaker> {speaker} </s>" for speaker in speakers)
    export(build_text(thread + " </d>\n"), out, to="jsonl")
    expected = [("user", "first"), ("assistant", "second\nthird"), ("user", "first")]
    assert chats(out / "train.jsonl") == [expected]


@pytest.mark.parametrize(
    ("scheme", "plan"),
    [
        ("noun", "[present firefox past kernel]"),
        ("activity-entity", "[present install firefox past delete kernel]"),
    ],
)
def test_each_reply_opens_with_its_own_plan(run, build_text, out, scheme, plan):
    texts = ["grub is broken", "I install firefox", "I removed the kernel"]
    folder = build_text("{} __eou__ __eot__ {} __eou__ {} __eou__ __eot__\n".format(*texts))
    run("export", folder, "--to", "jsonl", "--plan", scheme, "-o", out)
    reply = f"{plan} {texts[1]}\n{texts[2]}"
    assert chats(out / "train.jsonl") == [[("user", texts[0]), ("assistant", reply)]]


def test_a_plan_needs_its_stream_and_jsonl(build_text, out):
    folder = build_text("<first_speaker> hi </s> </d>\n")
    with pytest.raises(CoarsenError, match=r"no activity-entity sequences.*Choose from: noun\."):
        export(folder, out, to="jsonl", plan="activity-entity")
    with pytest.raises(CoarsenError, match="Use --to jsonl"):
        export(folder, out, to="text", plan="noun")
    assert not out.exists()


def as_jsonl(*dialogues):
    records = ({"messages": [{"role": r, "content": c} for r, c in each]} for each in dialogues)
    return "".join(json.dumps(record) + "\n" for record in records)


WITH_ROLES = [
    [("system", "Be brief."), ("user", "my wifi\n\n  is down"), ("assistant", "which card?")],
    [("assistant", "How can I help?"), ("user", "one"), ("user", "two &amp; three")],
    [("user", "time?"), ("assistant", "wait"), ("tool", "12:00"), ("assistant", "noon")],
    [("user", "ann: hi"), ("assistant", "yes"), ("assistant", "and no"), ("tool", "done")],
    [("system", "Be kind."), ("user", "anyone?")],
]


def test_a_chat_comes_out_as_it_went_in(build_text, out):
    done = export(build_text(as_jsonl(*WITH_ROLES), "chats.jsonl"), out, to="jsonl")
    assert (out / "train.jsonl").read_text() == as_jsonl(*WITH_ROLES)
    assert done["train"].notes == {"that the assistant opens": 1, "with no reply": 1}


def test_only_the_assistant_plans_and_only_its_message_is_a_reply(run, build_text, out):
    folder = build_text(as_jsonl(*WITH_ROLES), "chats.jsonl")
    run("export", folder, "--to", "jsonl", "--plan", "noun", "--end-on-reply", "-o", out)
    found = chats(out / "train.jsonl")
    assert [len(chat) for chat in found] == [3, 1, 4, 3]
    for role, content in (message for chat in found for message in chat):
        assert content.startswith("[") == (role == "assistant")


def test_ids_are_the_data_sets_own(run, example, out):
    run("export", example, "--to", "jsonl", "--ids", "-o", out)
    query = "SELECT dialogue_id FROM dialogues WHERE split = 'test'"
    records = map(json.loads, (out / "test.jsonl").read_text().splitlines())
    expected = json.loads(run("sql", example, query, "--json").stdout)
    assert [{"dialogue_id": record["dialogue_id"]} for record in records] == expected


@pytest.mark.parametrize("corpus", ["twitter", "chat"])
def test_support_tweets_alternate_by_inbound_and_are_unescaped_once(build_text, out, corpus):
    tweets = (
        "tweet_id,author_id,inbound,text,in_response_to_tweet_id\n"
        "1,ann,True,fish &amp; chips &lt;3,\n"
        "2,bob,True,me too: rock&not &amp;amp;,1\n"
        "3,Shop,False,sorry (1/2),2\n"
        "4,Shop,False,which order? (2/2),3\n"
    )
    export(build_text(tweets, "tweets.csv", corpus=corpus), out, to="jsonl")
    assert chats(out / "train.jsonl") == [
        [
            ("user", "fish & chips <3\nme too: rock&not &amp;"),
            ("assistant", "sorry (1/2)\nwhich order? (2/2)"),
        ]
    ]


def test_lines_of_tweets_are_unescaped_and_other_lines_are_not(build_text, out):
    export(build_text("<first_speaker> a &amp; b </s> </d>\n"), out, to="jsonl")
    assert chats(out / "train.jsonl") == [[("user", "a & b")]]
    export(build_text("type &amp; __eou__\n", force=True), out, to="jsonl", force=True)
    assert chats(out / "train.jsonl") == [[("user", "type &amp;")]]


def test_an_addressee_is_left_out(build_text, out):
    log = (
        "[10:00] <ann> my wifi is down, can anyone help?\n"
        "[10:01] <bob> ann: which wifi card?\n"
        "[10:01] <ann> bob, an intel one\n"
    )
    export(build_text(log, format="irc"), out, to="jsonl")
    [[_, *replies]] = chats(out / "train.jsonl")
    assert replies == [("assistant", "which wifi card?"), ("user", "an intel one")]


CALL = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": '{"a":  1}'}}
TRACE = {
    "messages": [
        {"role": "user", "content": "    indented\n", "name": "ann"},
        {"role": "assistant", "content": None, "reasoning_content": "hm\n", "tool_calls": [CALL]},
        {"role": "tool", "content": "3C", "name": "f", "tool_call_id": "c1"},
        {"role": "assistant", "content": "wrong", "weight": 0},
        {"role": "assistant", "content": "<think>\nthe disk\n</think>\n\nthe cable", "weight": 0.5},
    ],
    "tools": [{"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}],
}


def records(path):
    return list(map(json.loads, path.read_text().splitlines()))


def test_calls_reasoning_names_and_weights_come_out_as_they_went_in(build_text, out):
    done = export(build_text(json.dumps(TRACE), "trace.jsonl"), out, to="jsonl")
    assert records(out / "train.jsonl") == [TRACE]
    assert done["train"].notes == {"with a reply of weight 0": 1}


def test_a_plan_follows_the_reasoning_and_a_bare_call_has_none(build_text, out):
    export(build_text(json.dumps(TRACE), "trace.jsonl"), out, to="jsonl", plan="noun")
    [[_, (_, call), *_, (_, answer)]] = chats(out / "train.jsonl")
    assert (call, answer) == (None, "<think>\nthe disk\n</think>\n\n[cable] the cable")


def test_a_reply_that_an_earlier_chain_has_gets_no_weight_and_no_author_is_named(build_text, out):
    tweets = (
        "tweet_id,author_id,inbound,text,in_response_to_tweet_id\n"
        "1,ann,True,late,\n2,Shop,False,sorry,1\n3,ann,True,ok,2\n4,bob,True,me too,2\n"
    )
    export(build_text(tweets, "tweets.csv", shard_size=1), out, to="jsonl")
    reply = {"role": "assistant", "content": "sorry"}
    found = [record["messages"][1] for record in records(out / "train.jsonl")]
    assert found == [reply, reply | {"weight": 0}]
    export(out.with_name("data"), out, to="jsonl", end_on_reply=True, force=True)
    assert chats(out / "train.jsonl") == [[("user", "late"), ("assistant", "sorry")]]


def test_an_unknown_role_is_the_assistant_only_where_there_is_no_other(build_text, out):
    text = as_jsonl(
        [("Sam", "Welcome"), ("user", "Hi")],
        [("user", "Sum?"), ("critic", "Be brief"), ("assistant", "3")],
    )
    export(build_text(text, "a.jsonl"), out, to="jsonl")
    lines = map(json.loads, (out / "train.jsonl").read_text().splitlines())
    assert [[(m["role"], m.get("weight")) for m in line["messages"]] for line in lines] == [
        [("assistant", None), ("user", None)],
        [("user", None), ("assistant", 0), ("assistant", None)],
    ]
