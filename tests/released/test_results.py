"""The attributes and keys that released programs read from what the functions return."""

import coarsen


def test_build_verify_and_export_give_their_released_attributes(examples, tmp_path):
    folder = tmp_path / "data"
    built = coarsen.build(examples / "twitter.txt", output=folder, workers=1)
    manifest, settings = built.manifest, built.manifest.settings
    assert not built.was_up_to_date and manifest.fingerprint in built.summary()
    assert (dict(built.report.left_out), built.report.lines(), built.report.notes) == ({}, [], [])
    assert manifest.streams == tuple(manifest.vocabularies) == ("words", "noun")
    assert manifest.total().dialogues == sum(p.dialogues for _, p in manifest.parts()) == 40
    assert [(file.name, file.format) for file in manifest.inputs] == [("twitter.txt", "lines")]
    assert (settings.corpus, settings.split, settings.seed) == ("twitter", "80/10/10", 0)
    assert (settings.max_words, settings.max_nouns) == (20_000, 10_000)

    verified = coarsen.verify(folder, expect=manifest.fingerprint, workers=1)
    assert (verified.manifest, verified.changes) == (manifest, [])

    dialogues, notes = coarsen.export(folder, tmp_path / "chat", to="jsonl")["train"]
    assert (dialogues, notes) == (manifest.total("train").dialogues, {})

    dataset = coarsen.Dataset(folder)
    assert (dataset.path, dataset.split, dataset.corpus) == (folder, "train", "twitter")
    assert (dataset.streams, dataset.fingerprint) == (manifest.streams, manifest.fingerprint)
    assert "</s>" in dataset.markers
    assert set(dataset[0]) == {"speakers", "words", "words_lengths", "noun", "noun_lengths"}
