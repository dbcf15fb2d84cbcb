import json

import coarsen
from coarsen.analysis.connection import connect
from coarsen.analysis.show import read_excerpt, show
from coarsen.store.snapshot import open_data_set


def test_coarse_tokens_stand_below_their_words(run, small):
    assert run("show", small, 1).stdout == (
        "Dialogue 1 (train; train.txt, record 2)\n"
        "\n"
        "Turn 0, speaker 0: deleted grub firefox\n"
        "  words            deleted          grub         firefox\n"
        "  tags             VBD              NN           NN\n"
        "  noun                              grub         firefox\n"
        "  activity_entity  delete_activity  grub_entity  firefox_entity\n"
        "  = past_tenses grub firefox\n"
        "  = past_tenses delete_activity grub_entity firefox_entity no_cmd\n"
        "\n"
        "Turn 1, speaker 1: will install firefox horse\n"
        "  words            will  install           firefox         horse\n"
        "  tags             MD    VB                NN              NN\n"
        "  noun                                     firefox         horse\n"
        "  activity_entity        install_activity  firefox_entity\n"
        "  = future_tenses firefox horse\n"
        "  = future_tenses install_activity firefox_entity no_cmd\n"
    )


def test_a_narrow_terminal_wraps_all_rows_together(small):
    assert list(show(small, 2, columns=30))[3:10] == [
        "  words            install",
        "  tags             VB",
        "  activity_entity  install_activity",
        "",
        "  words            zebra",
        "  tags             NN",
        "  noun             zebra",
    ]


def test_a_token_from_two_words_stands_below_both(build_lines):
    assert "login_activity  login_activity" in "".join(show(build_lines(train=["log in"]), 0))


def test_control_characters_are_spelt_out(run, build_lines):
    output = run("show", build_lines(train=["\x1b[31mred\x07"]), 0).stdout
    assert output.count(r"\x1b[31mred\x07") == 2


def test_an_empty_utterance_keeps_its_sequences(build_lines):
    folder = build_lines(train=["<first_speaker> </s> <second_speaker> hi </s> </d>"])
    assert list(show(folder, 0))[2:4] == ["Turn 0, speaker 0: ", "  = no_tenses no_nouns"]


def test_a_missing_dialogue(run, small):
    assert "Ids run from 0 to 2" in run("show", small, 3, exit_code=1).stderr


def test_a_dialogue_is_found_in_its_part(built):
    with connect(built / "ubuntu") as connection:
        splits = dict(connection.sql("SELECT dialogue_id, split FROM dialogues").fetchall())
        manifest = open_data_set(built / "ubuntu").manifest
        for number in range(0, len(splits), 5):
            assert read_excerpt(connection, manifest, number).split == splits[number]


def test_a_huge_dialogue_is_shortened_and_says_so(run, build_lines, tmp_path):
    folder = build_lines(train=["horse " * 3000 + "__eou__ " + "x" * 9000 + " __eou__ hi" * 600])
    output = run("show", folder, 0).stdout
    assert "(100 of 3,000 words)" in output
    assert "Shortened to 500 of 602 utterances" in output
    assert output.count("horse") < 1000 and "x" * 3000 not in output
    run("stats", folder, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "and 2,900 more words" in page and "and 594 more" in page and "x" * 3000 not in page


def test_lines_reasoning_and_calls_are_shown(tmp_path):
    call = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": "{}"}}
    chat = [
        {"role": "user", "content": "fix:\r\n\n    x = 1\x1b"},
        {"role": "assistant", "content": "ok", "reasoning_content": "hm\nso", "tool_calls": [call]},
        {"role": "tool", "content": "2", "tool_call_id": "c1"},
    ]
    (tmp_path / "chat.jsonl").write_text(json.dumps({"messages": chat}))
    coarsen.build(train=tmp_path / "chat.jsonl", output=tmp_path / "data", workers=1)
    lines = list(show(tmp_path / "data", 0))
    assert lines[2:6] == ["Turn 0, speaker 0 (user):", "  | fix:", "  |", r"  |     x = 1\x1b"]
    reply = lines[lines.index("  reasoning:") :]
    assert reply[1:3] == ["  | hm", "  | so"] and '"add"' in reply[3]
    assert "  tool_call_id: c1" in reply
