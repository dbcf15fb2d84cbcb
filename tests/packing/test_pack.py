"""`coarsen pack` from end to end, with tiny tokenizers."""

import csv
import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import coarsen
from coarsen import CoarsenError, Packed
from coarsen.packing import parts
from coarsen.packing.model import load_model
from coarsen.store import chat
from tests.packing.helpers import (
    build_chats,
    contents,
    exported_chats,
    runs_of,
    sequences_by_dialogue,
)
from tests.packing.models import CHATML, END, START, make_tokenizer

RELEASED = Path(__file__).parents[1] / "released"


def learned(folder, kind=Packed.REPLY):
    decode = Packed(folder).decode
    return [
        decode(run)
        for sequences in sequences_by_dialogue(folder).values()
        for each in sequences
        for run in runs_of(kind, each["input_ids"], each["token_kinds"])
    ]


@pytest.mark.parametrize("data", [None, "format-1", "format-1-twitter"])
def test_a_dialogue_has_the_ids_of_its_exported_chat(data, ubuntu, model, tmp_path):
    data = RELEASED / data if data else ubuntu
    coarsen.pack(data, tmp_path / "packed", model=model)
    found = [whole for [whole] in sequences_by_dialogue(tmp_path / "packed").values()]
    chats = exported_chats(data, tmp_path / "chats")
    expected = make_tokenizer().apply_chat_template(chats, return_dict=True)["input_ids"]
    assert [each["input_ids"] for each in found] == expected
    replies = [m["content"] + END for chat in chats for m in chat if m["role"] == "assistant"]
    assert learned(tmp_path / "packed") == replies
    coarsen.verify(tmp_path / "packed")


def test_id_0_is_learned_and_ids_may_pass_65536(tmp_path, saved):
    tokenizer = make_tokenizer()
    saved_form = json.loads(tokenizer.backend_tokenizer.to_str())
    vocabulary = saved_form["model"]["vocab"]
    vocabulary |= {f"filler{n}": n for n in range(len(vocabulary), 70_000)}
    vocabulary["é"], vocabulary["filler69999"] = 69_999, vocabulary["é"]
    folder = saved(tokenizer)
    (folder / "tokenizer.json").write_text(json.dumps(saved_form))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    coarsen.pack(build_chats(tmp_path, ["hi", "!龍"]), tmp_path / "packed", model=folder)
    labels = Packed(tmp_path / "packed")[0]["labels"]
    assert labels[labels != -100][:2].tolist() == [0, 69_999]
    assert learned(tmp_path / "packed") == [f"!龍{END}"]


def test_plans_are_told_from_replies(model, tmp_path):
    data = build_chats(tmp_path, ["how?", "I installed firefox", "ok", ":)"], corpus="ubuntu")
    coarsen.pack(data, tmp_path / "packed", model=model, plan="activity-entity")
    assert learned(tmp_path / "packed", Packed.PLAN) == ["[past install firefox]", "[]"]
    assert learned(tmp_path / "packed") == [f" I installed firefox{END}", f" :){END}"]


def test_a_users_scheme_makes_plans(model, tmp_path):
    (tmp_path / "own.py").write_text(
        "def first(utterance):\n    return [(utterance.tokens[0] + ']', [0])]\n"
    )
    data = build_chats(tmp_path, ["how?", "like so"], scheme=f"{tmp_path}/own.py:first")
    coarsen.pack(data, tmp_path / "packed", model=model, plan="first")
    assert learned(tmp_path / "packed", Packed.PLAN) == ["[like)]"]


def test_loss_on_all_spares_only_a_dialogues_first_token(ubuntu, model, tmp_path):
    coarsen.pack(ubuntu, tmp_path / "packed", model=model, loss="all")
    for [each] in sequences_by_dialogue(tmp_path / "packed").values():
        assert each["labels"] == [-100, *each["input_ids"][1:]]


LONG = [("system", "be brief")] + [
    (("user", "assistant")[n % 2], f"turn {n} " + "the " * (n * 7 % 23) + "end") for n in range(60)
]


@pytest.mark.parametrize("context", [110, 150, 400])
def test_a_long_dialogue_is_cut_between_turns(context, model, tmp_path):
    data = build_chats(tmp_path, LONG)
    account = coarsen.pack(data, tmp_path / "p", model=model, context=context).manifest.account
    assert Counter(learned(tmp_path / "p")) == {text + END: 1 for _, text in LONG[2::2]}
    assert (account.cut, account.learned_replies, account.dropped_messages) == (1, 30, {})
    system, *turns = (f"{START}{role}\n{text}{END}\n" for role, text in LONG)
    for window in sequences_by_dialogue(tmp_path / "p")["train", 0]:
        text = Packed(tmp_path / "p").decode(window["input_ids"])
        assert text.startswith(f"{system}{START}user\n")
        assert text.endswith(f"{END}\n")
        assert text.removeprefix(system) in "".join(turns)


def test_loss_on_all_learns_each_turn_of_a_cut_dialogue_once(model, tmp_path):
    coarsen.pack(build_chats(tmp_path, LONG), tmp_path / "p", model=model, context=150, loss="all")
    rows = Packed(tmp_path / "p")
    text = "".join(rows.decode(row["labels"]) for row in rows)
    assert [text.count(f"{content}{END}") for _, content in LONG] == [1] * len(LONG)


def test_what_cannot_fit_is_counted(model, tmp_path):
    huge = "word " * 200
    data = build_chats(
        tmp_path, ["a", "one", "b", huge, "c", "two", huge, "three"], [huge, "four"], ["alone"]
    )
    result = coarsen.pack(data, tmp_path / "p", model=model, context=64)
    assert sorted(learned(tmp_path / "p")) == [f"one{END}", f"two{END}"]
    account = result.manifest.account
    assert account.dropped_dialogues == {"of which nothing fits": 1, "with no reply": 1}
    assert list(account.dropped_replies.values()) == [3]
    assert list(account.dropped_messages.values()) == [2]
    assert "Replies learned: 2 of 5" in result.summary()
    assert "Left out, dialogues with no reply: 1 (as in dialogue 2)" in result.summary()
    with (tmp_path / "p/dropped.csv").open() as file:
        listed = [(row["dialogue_id"], row["unit"], row["count"]) for row in csv.DictReader(file)]
    assert listed == [
        ("0", "replies", "2"),
        ("0", "messages", "2"),
        ("1", "replies", "1"),
        ("1", "dialogues", "1"),
        ("2", "dialogues", "1"),
    ]
    with pytest.raises(CoarsenError, match=r"No dialogue .* larger --context"):
        coarsen.pack(data, tmp_path / "none", model=model, context=4)
    assert not (tmp_path / "none").exists()


def test_a_dialogue_that_the_template_refuses_is_named_or_counted(tmp_path, saved):
    check = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"
    model = saved(make_tokenizer(template=check + CHATML))
    data = build_chats(tmp_path, ["a", "b"], LONG[:3])
    with pytest.raises(CoarsenError, match=r"refuses dialogue 1: No system\. Pass --skip-bad"):
        coarsen.pack(data, tmp_path / "p", model=model)
    account = coarsen.pack(data, tmp_path / "p", model=model, skip_bad=True).manifest.account
    assert account.dropped_dialogues == {"that the chat template refuses": 1}


def test_a_message_that_the_template_omits_is_counted(tmp_path, saved):
    template = CHATML.replace("in messages", "in messages if m.role != 'system'")
    model = saved(make_tokenizer(template=template))
    result = coarsen.pack(build_chats(tmp_path, LONG[:3]), tmp_path / "p", model=model)
    assert result.manifest.account.dropped_messages == {"that the chat template omits": 1}


def test_a_template_that_takes_no_plain_text_is_refused(ubuntu, tmp_path, saved):
    model = saved(make_tokenizer(template="{% for m in messages %}{{ m.role }}{% endfor %}"))
    with pytest.raises(CoarsenError, match="omits messages of plain text"):
        coarsen.pack(ubuntu, tmp_path / "p", model=model)


def test_a_template_that_writes_the_date_gets_the_given_one(ubuntu, tmp_path, saved):
    model = saved(make_tokenizer(template="{{ strftime_now('%d %b %Y') }}" + CHATML))
    result = coarsen.pack(ubuntu, tmp_path / "p", model=model, date="2024-07-26")
    assert "--date 2024-07-26" in result.summary()
    rows = Packed(tmp_path / "p")
    assert rows.decode(rows[0]["input_ids"]).startswith("26 Jul 2024")


def test_notes_tell_of_the_plain_template_and_of_rows_too_long(ubuntu, tmp_path, saved):
    tokenizer = make_tokenizer(template=None)
    tokenizer.model_max_length = 512
    plain, too_long = coarsen.pack(ubuntu, tmp_path / "p", model=saved(tokenizer)).notes
    assert "no chat template" in plain
    assert "at most 512 tokens" in too_long


def test_rows_go_to_a_url_and_are_read_from_it(run, ubuntu, model, tmp_path, monkeypatch):
    monkeypatch.setenv("COARSEN_CACHE", str(tmp_path / "cache"))
    url = f"memory://{tmp_path.name}/packed"
    for output in (url, tmp_path / "local"):
        coarsen.pack(ubuntu, output, model=model)
    assert coarsen.pack(ubuntu, url, model=model).was_up_to_date
    coarsen.verify(url, expect=tmp_path / "local")
    assert sequences_by_dialogue(url) == sequences_by_dialogue(tmp_path / "local")
    assert run("show", url, 0).stdout == run("show", tmp_path / "local", 0).stdout


def test_the_tokenizer_is_the_same_from_a_process_without_pytorch(model, monkeypatch):
    pytest.importorskip("torch")
    here = load_model(str(model))
    monkeypatch.delitem(sys.modules, "transformers")
    assert load_model(str(model)) == here
    assert "transformers" not in sys.modules


def test_the_bytes_depend_on_neither_workers_nor_tasks(ubuntu, model, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_TOKENS", 1000)
    monkeypatch.setattr(parts, "FEWEST_ROWS", 1)
    options = {"model": model, "context": 40, "plan": "noun", "loss": "all"}
    result = coarsen.pack(ubuntu, tmp_path / "one", workers=1, **options)
    assert len(result.manifest.splits["train"]) > 1
    monkeypatch.setattr(chat, "BATCH_BYTES", 100)
    coarsen.pack(ubuntu, tmp_path / "two", workers=2, **options)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    rows = Packed(tmp_path / "two")
    assert np.array_equal(rows.lengths(), [row["lengths"].sum() for row in rows])
    coarsen.verify(tmp_path / "two", expect=result.manifest.fingerprint)


def test_a_stopped_run_goes_on_after_its_last_whole_part(ubuntu, model, tmp_path, monkeypatch):
    def save(path, array):
        if path.name == "ids.npy":
            written.append(path)
            if len(written) == 4:
                raise KeyboardInterrupt
        save_array(path, array)

    monkeypatch.setattr(parts, "PART_TOKENS", 500)
    monkeypatch.setattr(parts, "FEWEST_ROWS", 1)
    options = {"model": model, "context": 100, "workers": 1}
    manifest = coarsen.pack(ubuntu, tmp_path / "whole", **options).manifest
    written, save_array = [], parts.save_array
    monkeypatch.setattr(parts, "save_array", save)
    with pytest.raises(KeyboardInterrupt):
        coarsen.pack(ubuntu, tmp_path / "stopped", **options)
    written[2].write_bytes(b"lost with the power")
    coarsen.pack(ubuntu, tmp_path / "stopped", **options)
    assert written[4] == written[2]
    assert len(written) == len(manifest.parts()) + 2
    assert contents(tmp_path / "stopped") == contents(tmp_path / "whole")


TWEETS = """tweet_id,author_id,inbound,text,in_response_to_tweet_id
1,ann,True,my order is late,
2,Shop,False,sorry,1
3,Shop,False,which order?,2
4,ann,True,the blue one,2
5,Shop,False,it left today,4
6,ann,True,hello?,2
7,Shop,False,still here,6
"""


@pytest.mark.parametrize("mask", [None, "all"])
def test_a_reply_that_chains_share_is_learned_once(mask, model, tmp_path):
    (tmp_path / "tweets.csv").write_text(TWEETS)
    data = tmp_path / "data"
    coarsen.build(train=tmp_path / "tweets.csv", output=data, shard_size=1, mask=mask, workers=1)
    account = coarsen.pack(data, tmp_path / "p", model=model).manifest.account
    rows = Packed(tmp_path / "p")
    text = "".join(rows.decode(row["labels"]) for row in rows)
    assert [text.count(each) for each in ("sorry", "which", "today", "still")] == [1] * 4
    assert account.dropped_replies == {"that an earlier chain has too": 2}


def test_a_reply_that_chains_share_in_part_teaches_only_what_is_new(model, tmp_path):
    (tmp_path / "tweets.csv").write_text(TWEETS.partition("4,")[0] + "4,Shop,False,call us,2\n")
    coarsen.build(train=tmp_path / "tweets.csv", output=tmp_path / "data", workers=1)
    coarsen.pack(tmp_path / "data", tmp_path / "p", model=model)
    assert learned(tmp_path / "p") == [f"sorry\nwhich order?{END}", f"\ncall us{END}"]


@pytest.mark.parametrize("loss", ["replies", "all"])
def test_a_bad_reply_is_only_context(loss, model, tmp_path):
    texts = [
        ("user", "capital?", 1),
        ("assistant", "Sydney", 0),
        ("user", "no", 1),
        ("assistant", "Canberra", 1),
    ]
    chat = [dict(zip(("role", "content", "weight"), each, strict=True)) for each in texts]
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": chat}))
    (tmp_path / "pairs.jsonl").write_text('{"prompt": "6 x 7?", "chosen": "42", "rejected": "41"}')
    coarsen.build(train=[*tmp_path.glob("*.jsonl")], output=tmp_path / "data", workers=1)
    result = coarsen.pack(tmp_path / "data", tmp_path / "p", model=model, loss=loss)
    [row] = rows = Packed(tmp_path / "p")
    words = ("Sydney", "Canberra", "42", "41")
    assert [rows.decode(row["input_ids"]).count(word) for word in words] == [1, 1, 1, 0]
    assert [rows.decode(row["labels"]).count(word) for word in words] == [0, 1, 1, 0]
    assert result.manifest.account.dropped_replies == {"marked as bad or as context": 2}


def test_a_rerun_does_nothing_and_other_rows_take_force(run, ubuntu, model, tmp_path):
    command = ["pack", ubuntu, "--model", model, "-o", tmp_path / "p"]
    assert "Packed" in run(*command).stderr
    assert "up to date" in run(*command).stderr
    expected = shutil.copy(tmp_path / "p/manifest.json", tmp_path / "expected.json")
    change = "--context changed from 1024 to 512"
    assert change in run(*command, "--context", 512, exit_code=1).stderr
    run("verify", tmp_path / "p", "--expect", expected)
    run(*command, "--context", 512, "--force")
    assert change in run("verify", tmp_path / "p", "--expect", expected, exit_code=1).stderr


def test_a_failure_leaves_the_old_rows_whole(ubuntu, model, frozen, monkeypatch):
    def fill_the_disk(path, array):
        raise OSError(28, "No space left on device")

    before = contents(frozen)
    monkeypatch.setattr(parts, "save_array", fill_the_disk)
    with pytest.raises(CoarsenError, match="No space left"):
        coarsen.pack(ubuntu, frozen, model=model, force=True)
    assert contents(frozen) == before


def test_it_spoils_no_data_set_and_trusts_no_changed_one(model, tmp_path):
    data = build_chats(tmp_path, ["a", "b"])
    before = contents(data)
    for output in (data, data / "parquet", tmp_path):
        with pytest.raises(CoarsenError):
            coarsen.pack(data, output, model=model, force=True)
    assert contents(data) == before
    part = data / "parquet/train/part-00000.parquet"
    part.write_bytes(part.read_bytes().replace(b"PAR1", b"PAR2", 1))
    with pytest.raises(CoarsenError, match="coarsen verify"):
        coarsen.pack(data, tmp_path / "p", model=model)


def test_a_recipe_gives_what_the_flags_do_not(run, examples, model, tmp_path):
    shutil.copytree(model, tmp_path / "tiny")
    recipe = tmp_path / "coarsen.toml"
    recipe.write_text(
        f"inputs = '{examples}/ubuntu.txt'\noutput = 'data'\nworkers = 1\n"
        "[pack]\nmodel = 'tiny'\noutput = 'rows'\ncontext = 300\nplan = 'noun'\n"
    )
    run("build", "--config", recipe)
    run("pack", "--config", recipe, "--context", 200)
    figures = coarsen.stats(tmp_path / "rows")
    assert (figures.model, figures.context, figures.plan) == ("tiny", 200, "noun")


def test_a_models_own_code_never_runs(ubuntu, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "own.py").write_text(f"open(r'{tmp_path}/ran', 'w')\nclass Own: pass\n")
    config = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", "own.Own"]}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    with pytest.raises(CoarsenError, match="own code, which coarsen never runs"):
        coarsen.pack(ubuntu, tmp_path / "p", model=folder)
    assert not (tmp_path / "ran").exists()


def test_a_folder_without_a_tokenizer_is_refused(ubuntu, model, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    for folder in (tmp_path, tmp_path / "absent"):
        with pytest.raises(CoarsenError, match=r"tokenizer|no folder"):
            coarsen.pack(ubuntu, tmp_path / "p", model=folder)
