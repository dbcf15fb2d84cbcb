import gzip

from tests.readers.helpers import as_twcs

PLAIN = ("tokenize", "--workers", 1, "--tokenizer", "none")


def test_a_tweet_stays_one_utterance_on_one_line(run, write):
    path = write("a.csv", as_twcs((1, "", "a", "x </s>\ny\u2028__eou__"), (2, 1, "b", "z")))
    assert run(*PLAIN, path).stdout == (
        "<first_speaker> x \\</s> y \\__eou__ </s> <second_speaker> z </s> </d>\n"
    )


def test_skipped_lines_are_blank_and_reported(run):
    result = run(*PLAIN, "--skip-bad", "-", stdin=b"a\n\xe9\nb\n")
    assert result.stdout == "a __eou__\n\nb __eou__\n"
    assert "standard input, line 2: not utf-8" in result.stderr


def test_a_truncated_file_gives_one_line_and_no_output(run, write, tmp_path):
    path = write("a.txt.gz", gzip.compress(b"a __eou__\n" * 99)[:-4])
    (line,) = run(*PLAIN, path, "-o", tmp_path / "out.txt", exit_code=1).stderr.splitlines()
    assert f"{path}, line 100: the file is truncated" in line
    assert list(tmp_path.iterdir()) == [path]
