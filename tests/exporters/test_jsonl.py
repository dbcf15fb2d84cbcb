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


@pytest.mark.parametrize("scheme", ["noun", "activity-entity"])
def test_each_reply_opens_with_its_own_plan(run, build_text, out, scheme):
    texts = ["grub is broken", "install firefox", "I removed the kernel"]
    folder = build_text("{} __eou__ __eot__ {} __eou__ {} __eou__ __eot__\n".format(*texts))
    run("export", folder, "--to", "jsonl", "--plan", scheme, "-o", out)
    extracted = run("extract", "--scheme", scheme, "-", stdin="\n".join(texts)).stdout
    _, first, second = (line.split(" __eou__")[0] for line in extracted.splitlines())
    reply = f"<plan>{first} | {second}</plan>\n{texts[1]}\n{texts[2]}"
    assert chats(out / "train.jsonl") == [[("user", texts[0]), ("assistant", reply)]]


def test_a_plan_needs_its_stream_and_jsonl(build_text, out):
    folder = build_text("<first_speaker> hi </s> </d>\n")
    with pytest.raises(CoarsenError, match=r"no activity-entity sequences.*Choose from: noun\."):
        export(folder, out, to="jsonl", plan="activity-entity")
    with pytest.raises(CoarsenError, match="Use --to jsonl"):
        export(folder, out, to="text", plan="noun")
    assert not out.exists()
