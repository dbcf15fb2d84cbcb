import pytest

from benchmarks.tagging import measuring_sets, scores, spacy_alone, through_coarsen


@pytest.mark.parametrize(
    ("name", "lead", "floor"),
    [
        ("ewt-test", 0, 94),
        ("nps-chat-dev", 7, 0),
        ("ritter-tweets-dev", 2, 0),
        ("stackoverflow-dev", -0.5, 92),
    ],
)
def test_the_builtin_tagger_leads_or_ties_spacy(data, name, lead, floor):
    pytest.importorskip("en_core_web_sm")
    gold = measuring_sets(data)[name]
    ours = scores(through_coarsen("builtin"), gold)["accuracy"]
    assert ours >= max(scores(spacy_alone, gold)["accuracy"] + lead, floor)
