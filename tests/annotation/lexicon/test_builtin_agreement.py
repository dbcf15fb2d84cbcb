from benchmarks.agreement import agreement, scores


def test_scores_count_each_utterance_s_sets():
    ours = "no_tenses get_activity use_activity a_entity b_entity c_entity cmd"
    theirs = "no_tenses get_activity a_entity d_entity no_cmd"
    empty = "past_tenses none_activity no_cmd"
    assert scores([(ours.split(), theirs.split()), (empty.split(), empty.split())]) == {
        "activity_f1": 200 / 3,
        "entities_found": 50,
        "entity_ratio": 1.5,
        "tense_agreement": 100,
        "command_agreement": 50,
    }


def test_agreement_with_the_published_output(data):
    figures = agreement(data, workers=1)
    assert figures["activity_f1"] >= 85
    assert figures["entities_found"] >= 75
    assert figures["entity_ratio"] <= 1.7
