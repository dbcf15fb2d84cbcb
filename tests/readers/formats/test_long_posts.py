import json

import pytest

from tests.readers.formats.helpers import as_zip
from tests.readers.helpers import texts


@pytest.mark.parametrize("given", ["a.zip", "in", "in/data", "in/data/tweets.js", "in/data/*.js"])
def test_a_long_post_gets_its_whole_text(write, tmp_path, given):
    time, whole = "Sat Oct 11 12:00:00 +0000 2025", "Tom & I went https://a.org far, and back"
    tweets = [
        {"id_str": "1", "full_text": "short", "created_at": time},
        {
            "id_str": "2",
            "full_text": "@bo Tom &amp; I went https://t.co/a fa… https://t.co/b",
            "created_at": time,
            "in_reply_to_status_id_str": "1",
        },
    ]
    notes = [{"noteTweet": {"createdAt": "2025-10-11T11:59:59.000Z", "core": {"text": whole}}}]
    files = {
        "data/tweets.js": f"window.YTD.tweets.part0 = {json.dumps([{'tweet': t} for t in tweets])}",
        "data/note-tweet.js": f"window.YTD.note_tweet.part0 = {json.dumps(notes)}",
    }
    write("a.zip", as_zip(files))
    for name, content in files.items():
        write(f"in/{name}", content)
    assert texts(tmp_path / given) == [
        ["short", "@bo Tom &amp; I went https://a.org far, and back"]
    ]
