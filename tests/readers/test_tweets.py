import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_dialogues
from coarsen.joining.threads import MAX_DEPTH, Forest
from coarsen.readers.inputs import Inputs
from tests.dialogues import unpack
from tests.readers.helpers import as_jsonl, as_twcs, read, refusal, texts

FORK = [(4, "3.0", "a", "d"), (2, 1, "b", "b"), (3, 1, "c", "c </s> x"), (1, 99, "a", "a")]


def reply_v2(tweet_id, parent, **embedded):
    reference = {"type": "replied_to", "id": parent, **embedded}
    return {"id": tweet_id, "text": f"t{tweet_id}", "referenced_tweets": [reference]}


def test_each_root_to_leaf_chain_is_a_dialogue(write):
    (first, second), report = read(write("a.csv", as_twcs(*FORK, (5, "", "e", "alone"))))
    assert first[:7] == (["a", "c </s> x", "d"], [0, 1, 0], [0, 1, 2], "a.csv", 5, "1", None)
    assert (second.texts, second.root) == (["a", "b"], "1")
    assert "5 tweets, of which 4 are distinct: each comes 1.25 times" in report.lines()[0]
    assert report.left_out == {"tweets in no chain of two or more": 1}


def test_the_longest_chain(write):
    dialogues, report = read(write("a.csv", as_twcs(*FORK)), chains="longest")
    assert [dialogue.texts for dialogue in dialogues] == [["a", "c </s> x", "d"]]
    assert report.lines() == ["Left out tweets off the longest chain: 1"]


def test_a_parent_may_be_repeated_or_in_a_file_of_another_form(write):
    replies = write("a.csv", as_twcs((2, 1, 7, "reply"), (2, 1, 7, "reply"), (1, "", 7, "cut…")))
    parents = write("b.jsonl", as_jsonl({"id": 1, "full_text": "whole text", "user": {"id": 7}}))
    (dialogue,), report = read([replies, parents])
    assert dialogue[:4] == (["whole text", "reply"], [0, 0], [0, 0], "b.jsonl")
    assert report.left_out == {"repeats of a tweet": 2}


def test_self_replies_are_roots_and_cycles_are_counted(write):
    links = [(1, 1), (2, 1), (3, 4), (4, 3), (5, 4)]
    dialogues, report = read(write("a.csv", as_twcs(*[(*link, "a", link[0]) for link in links])))
    assert [dialogue.texts for dialogue in dialogues] == [["1", "2"]]
    assert report.left_out == {"tweets in or below a reply cycle": 3}


def test_empty_tweets_keep_their_chain_together(write):
    tweets = [(1, "", "a", ""), (2, 1, "b", "b"), (3, 2, "a", " "), (4, 3, "c", "c")]
    (dialogue,), report = read(write("a.csv", as_twcs(*tweets)))
    assert (dialogue.texts, dialogue.root) == (["b", "c"], "1")
    assert report.left_out == {"empty messages": 2}


def test_tweets_without_replies_are_an_error(write):
    assert "in no chain of two or more (1)" in refusal(write("a.csv", as_twcs((2, 1, "a", "hi"))))
    assert "holds no message" in refusal(write("a.csv", as_twcs()))


def test_a_rounded_id_names_its_line(write):
    path = write("a.csv", as_twcs((1, "", "a", "hi"), (2, "1.23E+17", "b", "yo")))
    assert "line 3: in_response_to_tweet_id 1.23E+17 has been rounded" in refusal(path)


def test_v1_takes_exact_ids_and_whole_texts(write):
    root = {"id": 1.2e18, "id_str": "1200000000000000001", "text": "cut", "full_text": "first"}
    reply = {"id": 2, "in_reply_to_status_id_str": root["id_str"], "text": "cut"}
    reply["extended_tweet"] = {"full_text": "second"}
    path = write("a.jsonl", as_jsonl({"limit": {"track": 1}}, reply, {"statuses": [root]}))
    (dialogue,), report = read(path)
    assert (dialogue.texts, dialogue.root) == (["first", "second"], root["id_str"])
    assert report.left_out == {"notices of the streaming API": 1}


def test_v2_pages_find_parents_in_includes(write):
    quote = {"id": "3", "text": "quote", "referenced_tweets": [{"type": "quoted", "id": "1"}]}
    root = {"id": "1", "text": "cut", "note_tweet": {"text": "long"}}
    page = {"data": [reply_v2("2", "1"), quote], "includes": {"tweets": [root]}}
    path = write("a.jsonl", as_jsonl({"meta": {}}, page, {"data": reply_v2("4", "2")}))
    assert [each[:2] for each in read(path)[0]] == [(["long", "t2", "t4"], [0, 1, 0])]


def test_v2_flattened_finds_embedded_parents(write):
    tweet = reply_v2("3", "2", **reply_v2("2", "1", text="t1"))
    assert texts(write("a.jsonl", as_jsonl(tweet))) == [["t1", "t2", "t3"]]


def walked_chains(parents, has_text):
    """The definition, followed one tweet at a time."""
    paths = []
    for tweet in range(len(parents)):
        path = [tweet]
        while parents[path[0]] not in path:
            path.insert(0, parents[path[0]])
        if parents[path[0]] == path[0] and has_text[tweet]:
            paths.append((path[0], [step for step in path if has_text[step]]))
    inner = {step for _, path in paths for step in path[:-1]}
    chains = [(root, path) for root, path in paths if len(path) > 1 and path[-1] not in inner]
    return sorted(chains, key=lambda chain: chain[0])


@pytest.mark.slow
@pytest.mark.parametrize("longest", [False, True])
@given(st.data())
def test_any_links_give_the_chains_of_the_definition(longest, tmp_path_factory, data):
    size = data.draw(st.integers(1, 16))
    parents = [data.draw(st.integers(0, at) | st.integers(0, size - 1)) for at in range(size)]
    has_text = [data.draw(st.integers(0, 4)) < 4 for _ in range(size)]
    expected = walked_chains(parents, has_text)
    if longest:
        threads = {root: [each for each in expected if each[0] == root] for root, _ in expected}
        expected = [max(chains, key=lambda each: len(each[1])) for chains in threads.values()]
    path = tmp_path_factory.getbasetemp() / "links.csv"
    path.write_text(
        as_twcs(*((at, parents[at], "a", str(at) * has_text[at]) for at in range(size)))
    )
    inputs = Inputs(path, Settings(chains="longest" if longest else "all"))
    found = [
        (int(each.root), list(map(int, each.texts))) for each in unpack(read_dialogues(inputs))
    ]
    assert found == expected
    written = {at for _, chain in found for at in chain}
    assert sorted([*(drop.record - 2 for drop in inputs.report.drops), *written]) == list(
        range(size)
    )


def test_a_deep_chain(write):
    path = write("a.csv", as_twcs(*[(at, at + 1, at % 2, at) for at in range(20_000)]))
    assert texts(path) == [[str(at) for at in reversed(range(20_000))]]


def test_a_chain_past_the_limit_is_refused():
    forest = Forest(np.arange(-1, MAX_DEPTH).clip(0), np.ones(MAX_DEPTH + 1, bool))
    with pytest.raises(CoarsenError, match="1,000,001 tweets, over the limit"):
        forest.note_repetition(forest.find_leaves(longest=False), "tweet")


def test_chains_that_would_grow_without_bound_are_refused(write):
    spine = [(at, at - 1 if at else "", "a", "x") for at in range(5_000)]
    path = write("a.csv", as_twcs(*spine, *[(f"r{at}", at, "b", "y") for at in range(5_000)]))
    assert "over the limit of 1,000. Pass --chains longest" in refusal(path)
    assert [len(chain) for chain in texts(path, chains="longest")] == [5_001]


def test_an_author_is_the_same_in_any_spelling(write):
    authors = ["Shop 👩\u200d🎨", 7, "shop 👩\u200d🎨", "7.0"]
    path = write("a.csv", as_twcs(*[(at + 1, at, who, "hi") for at, who in enumerate(authors)]))
    assert read(path)[0][0].speakers == [0, 1, 0, 1]
