from collections import Counter

import pytest

from tests.cleaning.helpers import dropped_of, line_of
from tests.pipeline.building.helpers import (
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    contents,
    manifest_of,
)

GERMAN = "mein Drucker funktioniert seit dem letzten Update nicht mehr"


@pytest.mark.slow
def test_the_account_adds_up_and_the_bytes_do_not_depend_on_workers_or_tasks(
    build, write, examples, monkeypatch
):
    lines = (examples / "ubuntu.txt").read_text("utf-8").splitlines()
    faults = [
        "",
        "<first_speaker> a tweet </s> </d>",
        line_of("alone"),
        line_of(*"abcdefghijklmnopqrstuvwxyz"),
        line_of("a", "long " * 500),
        line_of(GERMAN, "ja"),
        line_of("buy", "spam"),
        line_of("Who wrote Hamlet?", "no idea"),
        line_of("I am kim@example.org __eou__ !ask", "ok"),
    ]
    path = write([*lines, *faults, *(f"{line.lower()} thanks __eou__" for line in lines[:9])])
    code = write(["def clean(dialogue):", "    return 'spam' not in dialogue.texts"], "own.py")
    options = {"mask": "all", "drop": "bots", "min_turns": 2, "max_turns": 25, "max_tokens": 400}
    options |= {"language": "en", "filter": f"{code}:clean", "dedup": "near", "skip_bad": True}
    options["exclude"] = write(["who wrote hamlet"], "test.txt")
    folder = build(path, split="60/20/20", **options)

    reasons = Counter(reason for _, _, reason, _ in dropped_of(folder))
    assert reasons == manifest_of(folder)["left_out"]
    assert reasons.pop("near duplicates") == 9
    assert list(reasons.values()) == [1] * len(faults)
    assert_decodes_to_its_rows(folder)
    assert_counts_are_of_train(folder)

    monkeypatch.setattr("coarsen.pipeline.building.steps.TASK_CHARACTERS", 1500)
    assert contents(build(path, split="60/20/20", workers=2, **options)) == contents(folder)
