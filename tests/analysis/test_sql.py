import csv
import io
import json
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from coarsen.analysis.connection import connect, open_views
from coarsen.store.snapshot import open_data_set


@pytest.fixture
def rows(run):
    def rows(folder, query, **options):
        found = json.loads(run("sql", folder, query, "--json", **options).stdout)
        return [tuple(row.values()) for row in found]

    return rows


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_utterances_span_the_parts_and_splits_in_order(rows, small):
    found = rows(small, "SELECT split, dialogue_id, utterance FROM utterances")
    train = [("train", 0, n) for n in range(4)] + [("train", 1, n) for n in range(2)]
    assert found == [*train, ("test", 2, 0)]


def test_dialogues(run, small):
    assert run("sql", small, "FROM dialogues", "--csv").stdout.splitlines() == [
        "dialogue_id,split,turns,utterances,speakers,tokens,noun_tokens,activity_entity_tokens,"
        "has_command,source,record,channel,topic,start,answered_by,seconds_to_answer,answered",
        "0,train,3,4,2,9,9,16,true,train.txt,1,,,,,,true",
        "1,train,2,2,2,7,6,9,false,train.txt,2,,,,,,true",
        "2,test,1,1,1,2,2,3,false,test.txt,1,,,,,,false",
    ]


def test_vocabularies(rows, small):
    assert rows(small, "FROM vocab_words WHERE id = 4") == [(4, "firefox", 4, 2)]
    assert rows(small, "SELECT count FROM vocab_noun WHERE token = 'horse'") == [(2,)]
    assert rows(small, "SELECT token FROM vocab_activity_entity LIMIT 1") == [("<pad>",)]


@pytest.mark.parametrize(
    "name", ['it\'s a "set"; --', "d[a]ta", "d*", "d?ta", "turn=7", "{a,b} é%s", "~", "a\\b [1]"]
)
def test_any_folder_name_reads_its_own_files(rows, built, small, tmp_path, monkeypatch, name):
    shutil.copytree(built / "ubuntu", tmp_path / "data")
    shutil.copytree(small, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert rows(name, "SELECT count(*), max(turn) FROM utterances") == [(7, 2)]


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO '{part}' (USE_TMP_FILE false)",
        "COPY (PIVOT dialogues ON split) TO '{part}' (USE_TMP_FILE false)",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{part}' (USE_TMP_FILE false)",
        "SELECT 1; COPY (SELECT 1) TO '{part}'",
        "EXPORT DATABASE '{folder}'",
        "ATTACH '{folder}/new.db'",
        "DELETE FROM utterances",
        "-- nothing",
        "",
    ],
)
def test_nothing_but_one_reading_query_runs(run, small, query):
    before = contents(small)
    query = query.format(folder=small, part=small / "parquet/train/part-00000.parquet")
    assert "Give one query that only reads" in run("sql", small, query, exit_code=1).stderr
    assert contents(small) == before


def test_describe_and_pivot_are_queries(rows, small):
    assert rows(small, "DESCRIBE vocab_words")[0][:2] == ("id", "INTEGER")
    assert rows(small, "PIVOT (SELECT split FROM dialogues) ON split;\n") == [(1, 2)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELEC 1", 'syntax error at or near "SELEC"'),
        ("SELECT tenses FROM utterances", '"tenses" not found'),
        (
            "FROM turns",
            "dialogues, dropped, utterances, vocab_activity_entity, vocab_noun, vocab_words",
        ),
        ("SELECT text::INT FROM utterances", "Could not convert string"),
        ("SELECT error(chr(27) || '[2J')", r"\x1b[2J"),
        ("FROM read_text('elsewhere.txt')", "can read this data set alone"),
        ("missing.sql", "missing.sql: No such file"),
    ],
)
def test_an_error_is_one_line(run, small, query, message):
    result = run("sql", small, query, exit_code=1)
    [line] = result.stderr.splitlines()
    assert message in line
    assert not result.stdout


@pytest.mark.parametrize("command", [["sql", "FROM utterances"], ["stats"], ["show", 0]])
def test_a_damaged_file_is_named(run, small, tmp_path, command):
    folder = shutil.copytree(small, tmp_path / "copy")
    (folder / "parquet/train/part-00001.parquet").write_bytes(b"PAR1 cut short")
    [line] = run(command[0], folder, *command[1:], exit_code=1).stderr.splitlines()
    assert "part-00001.parquet" in line


def test_a_query_comes_from_an_argument_a_file_or_standard_input(rows, small, tmp_path):
    query = "-- café = 1\r\nSELECT count(*) FROM dialogues;\r\n"
    (tmp_path / "my query.sql").write_bytes(query.encode("utf-8-sig"))
    assert rows(small, query) == rows(small, tmp_path / "my query.sql") == [(3,)]
    assert rows(small, "-", stdin=query) == [(3,)]


def test_a_query_in_another_encoding_is_refused(run, small):
    result = run("sql", small, "-", stdin="SELECT 'é'".encode("utf-16"), exit_code=1)
    assert "Save it as UTF-8" in result.stderr


def test_json_keeps_every_column_and_is_strict(run, small):
    query = "SELECT 1 AS a, 1.5 AS a, 'nan'::DOUBLE AS b, [[1]] AS c, DATE '2020-01-02' AS d"
    found = json.loads(run("sql", small, query, "--json").stdout)
    assert found == [{"a": 1, "a_1": 1.5, "b": None, "c": [[1]], "d": "2020-01-02"}]


def test_no_rows(run, small):
    query = "SELECT text FROM utterances WHERE split = 'validation'"
    outputs = [run("sql", small, query, *form).stdout for form in ([], ["--csv"], ["--json"])]
    assert outputs == ["text\n----\n", "text\n", "[]\n"]


def test_a_long_result_is_whole(run, small):
    assert run("sql", small, "FROM range(5000)").stdout.split()[2:] == list(map(str, range(5000)))


def test_ctrl_c_stays_a_keyboard_interrupt(small, request):
    # A run that a shell put in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(KeyboardInterrupt), open_views(open_data_set(small)) as connection:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        connection.sql("SELECT sum(hash(range)) FROM range(500_000_000)").fetchall()


def test_ctrl_c_ends_a_query_that_would_take_hours(small):
    command = [sys.executable, "-m", "coarsen", "sql", small, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the write returns only once the command is reading.
        process.stdin.write(b" " * 200_000 + b"SELECT sum(hash(range)) FROM range(1e13::BIGINT)")
        process.stdin.close()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT


def test_csv_holds_lists_as_json(run, small):
    output = run("sql", small, "SELECT tokens FROM utterances LIMIT 1", "--csv").stdout
    assert list(csv.reader(io.StringIO(output))) == [["tokens"], ['["install","firefox"]']]


def test_connect_can_join_a_users_own_file(small, tmp_path):
    (tmp_path / "labels.csv").write_text("dialogue_id,solved\n1,true\n")
    query = "SELECT tokens FROM dialogues JOIN read_csv(?) USING (dialogue_id)"
    with connect(small) as connection:
        assert connection.execute(query, [str(tmp_path / "labels.csv")]).fetchall() == [(7,)]


EXAMPLE_ANSWERS = {
    "activities_by_entity": [
        ("firefox_entity", "install_activity", 2),
        ("grub_entity", "delete_activity", 2),
        ("firefox_entity", "delete_activity", 1),
    ],
    "command_answers": [(0, "install firefox", "delete grub ls -l")],
    "noun_spellings": [
        (noun, count, [noun])
        for noun, count in [("firefox", 4), ("grub", 2), ("horse", 2), ("zebra", 1)]
    ],
    "tenses_by_turn": [(0, 3, 33.3, 0, 0), (1, 3, 0, 0, 33.3), (2, 1, 0, 100, 0)],
    "unknown_words": [("zebra", 1, 1)],
}


def test_the_example_queries(rows, examples, small, built):
    queries = [examples / "queries" / f"{name}.sql" for name in EXAMPLE_ANSWERS]
    assert {path.stem: rows(small, path) for path in queries} == EXAMPLE_ANSWERS
    for path in queries:
        assert rows(built / "ubuntu", path)
        assert "activity-entity" in path.read_text() or rows(built / "twitter", path)
