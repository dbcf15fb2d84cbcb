"""DuckDB's threads read one open file at the same time."""

import time
from concurrent.futures import ThreadPoolExecutor

import coarsen
from coarsen.analysis.connection import SharedFile


def test_a_seek_moves_only_its_own_thread(tmp_path):
    (path := tmp_path / "file").write_bytes(b"0123456789")
    file = SharedFile(path)
    with ThreadPoolExecutor(1) as other:
        file.seek(2)
        other.submit(file.seek, 7).result()
        assert file.read(3) == b"234"
        assert other.submit(file.read).result() == b"789"
    assert file.tell() == 5
    file.close()


def test_a_query_is_right_when_threads_meet_between_seek_and_read(examples, tmp_path, monkeypatch):
    """The two columns lie far apart in the file, so DuckDB fetches them in separate threads."""
    coarsen.build(examples / "ubuntu.txt", output=tmp_path, split="100/0/0", workers=1)
    read = SharedFile.read
    monkeypatch.setattr(SharedFile, "read", lambda *given: time.sleep(0.003) or read(*given))
    query = "SELECT min(source), min(record), count(*) FROM utterances WHERE dialogue_id = 0"
    with coarsen.connect(tmp_path) as connection:
        for _ in range(10):
            assert connection.execute(query).fetchall() == [("ubuntu.txt", 1, 3)]
