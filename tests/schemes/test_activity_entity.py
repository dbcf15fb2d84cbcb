import pytest

import coarsen


def coarse(text):
    return " ".join(coarsen.annotate([text])[0].coarse["activity-entity"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("upgrade lsb-base and acpid", "no_tenses upgrade_activity lsb_entity acpid_entity no_cmd"),
        ("what error do you get ?", "present_tenses get_activity no_cmd"),
        ("", "no_tenses none_activity no_cmd"),
    ],
)
def test_whole_sequences(text, expected):
    assert coarse(text) == expected
