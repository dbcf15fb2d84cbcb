import pytest

import coarsen
from coarsen import CoarsenError
from coarsen.cleaning.filters import drop_refused
from coarsen.core.plugins import find_plugin
from coarsen.core.report import Report
from tests.cleaning.helpers import dropped_of, line_of
from tests.dialogues import batch_of

LINES = [line_of("a __eou__ b"), "", line_of("a", "b, c"), line_of("a", "b", "c")]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"min_turns": 2}, [2, 3]),
        ({"max_turns": 2}, [0, 2]),
        ({"min_turns": 2, "max_turns": 2}, [2]),
        ({"max_tokens": 2}, [0]),
        ({"max_tokens": 3, "tokenizer": "chat"}, [0, 3]),
        ({"min_turns": 9}, []),
        ({"filter": lambda dialogue: len(dialogue) == 3}, [3]),
        ({"filter": lambda dialogue: "b" in dialogue.texts}, [0, 3]),
        ({"filter": [lambda d: d[1]["speaker"], lambda d: d[1].text == "b"]}, [3]),
    ],
)
def test_a_dropped_line_leaves_a_blank_one(cleaned, options, kept):
    expected = [line if number in kept else "" for number, line in enumerate(LINES)]
    assert cleaned(LINES, **options) == expected


def test_turns_are_counted_after_the_bots_have_gone(cleaned):
    assert cleaned([line_of("a", "!grub", "b")], drop="bots", min_turns=2) == [""]


def test_limits_that_exclude_each_other_are_refused(cleaned):
    with pytest.raises(CoarsenError, match="--min-turns 3 is above --max-turns 2"):
        cleaned(LINES, min_turns=3, max_turns=2)


def test_a_filter_gets_a_copy_with_all_that_is_known():
    dialogue = batch_of([("ann", "hi", {"role": "user", "time": 10**6, "kept:brand": "acme"})])
    seen = []

    def meddle(messages):
        seen.append(messages.pop())
        messages.texts.clear()
        return True

    assert drop_refused(find_plugin(meddle, ""), ["brand"], dialogue, Report()) is dialogue
    assert dialogue.values("text") == ["hi"]
    [message] = seen
    assert (message.author, message.role, message.brand) == ("ann", "user", "acme")
    assert message.time.isoformat() == "1970-01-01T00:00:01+00:00"


def test_a_filter_sees_only_masked_text(cleaned):
    seen = []
    cleaned(["to ann@example.org"], mask="emails", filter=lambda each: seen.extend(each.texts))
    assert seen == ["to <email>"]


@pytest.mark.parametrize("fault", ["1 / 0", "exit(0)"])
def test_a_filters_exception_names_the_file_and_record(run, write, fault):
    code = write(["def picky(dialogue):", f"    return len(dialogue) < 3 or {fault}"], "own.py")
    result = run("tokenize", write(LINES), "--filter", f"{code}:picky", exit_code=1)
    assert "input.txt, record 4: the filter picky failed (" in result.stderr


def test_a_data_set_names_the_filter_that_refused(build, write):
    code = write(["def short(dialogue):", "    return len(dialogue) < 3"], "own.py")
    folder = build(write(LINES[2:]), filter=f"{code}:short")
    assert dropped_of(folder) == [("input.txt", 2, "dialogues refused by the filter short", None)]


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        ("my printer has stopped working since the last update", True),
        ("mein Drucker funktioniert seit dem letzten Update nicht mehr", False),
        ("MI IMPRESORA NO FUNCIONA DESDE LA ULTIMA ACTUALIZACION", False),
        ("先日2回再起動してみたら、途切れなくなりました", False),
        ("hola amigo", True),
        ("jaja " * 30, True),
        (
            "sudo dpkg -i /var/cache/apt/archives/libc6_2.31.deb http://example.de/hilfe/drucker",
            True,
        ),
    ],
)
def test_another_language_goes_unless_there_is_too_little_to_judge(cleaned, text, stays):
    assert bool(cleaned([text], language="en")[0]) == stays


RUSSIAN = "не удалось открыть файл или каталог"
GERMAN = "Die Paketliste konnte nicht geöffnet oder gelesen werden, weil sie beschädigt ist"


@pytest.mark.parametrize(
    ("turns", "stays"),
    [
        ([f"the error says {RUSSIAN} what now", "it cannot open the file"], True),
        ([f"what does this mean: {GERMAN}"], True),
        ([f'"{GERMAN}" what is wrong?'], True),
        (["I get 无法打开文件因为系统找不到指定的路径 any idea?", "wrong path"], True),
        (["не пойму ошибку cannot open the file что делать", "проверь права доступа"], False),
        ([f"hi, {GERMAN}", "english only please"], False),
        (["ubuntu linux windows 的安装方法是什么请大家帮帮我", "下载镜像然后安装"], False),
    ],
)
def test_the_speakers_language_counts_and_not_a_quotes(cleaned, turns, stays):
    assert bool(cleaned([line_of(*turns)], language="en")[0]) == stays


def test_a_system_prompt_or_a_tool_does_not_decide_the_language():
    english = "my printer has stopped working since the last update " * 50
    chats = [
        [{"role": "system", "content": english}, {"role": "user", "content": GERMAN}],
        [{"role": "user", "content": "fetch it"}, {"role": "tool", "content": GERMAN}],
    ]
    assert list(map(bool, coarsen.tokenize(chats, language="en"))) == [False, True]


def test_any_known_language_can_be_kept_and_an_unknown_one_is_refused(cleaned):
    assert cleaned(["my printer has stopped working since the last update"], language="de") == [""]
    with pytest.raises(CoarsenError, match=r"no code 'english'.* en, "):
        cleaned(["hi"], language="english")


def test_annotated_dialogues_stay_in_step_with_the_lines(write):
    dialogues = coarsen.annotate_dialogues(write(LINES + LINES), min_turns=2, dedup="exact")
    assert list(map(len, dialogues)) == [0, 0, 2, 3, 0, 0, 0, 0]
