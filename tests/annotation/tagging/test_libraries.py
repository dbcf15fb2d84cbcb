import sys

import pytest

import coarsen
from coarsen.annotation.tagging import Tagger


def assert_tags_chat(tagger):
    texts = ["She doesnt like the <number> cats", "", "We installed **unknown** (twice)"]
    first, empty, last = coarsen.annotate(texts, corpus="twitter", tagger=tagger)
    assert first.tags[:2] == ["PRP", "VBZ"]
    assert first.coarse["noun"] == ["present_tenses", "cats"]
    assert empty.tags == []
    assert (last.tokens[2], last.tags[2]) == ("**unknown**", "NN")


def test_spacy_by_name_and_by_folder(tmp_path):
    model = pytest.importorskip("en_core_web_sm")
    assert_tags_chat("spacy")
    model.load().to_disk(tmp_path)
    assert Tagger(f"spacy:{tmp_path}").identity == Tagger("spacy").identity


def test_a_spacy_model_that_is_missing_or_cannot_tag():
    pytest.importorskip("spacy")
    with pytest.raises(coarsen.CoarsenError, match="python -m spacy download"):
        Tagger("spacy:no_such_model")
    with pytest.raises(coarsen.CoarsenError, match="no Penn Treebank tags"):
        Tagger("spacy:blank:en")


def test_nltk(data, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("nltk").data, "path", [str(data / "nltk_data")])
    assert_tags_chat("nltk")


def test_a_missing_nltk_model(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("nltk").data, "path", [])
    with pytest.raises(coarsen.CoarsenError, match=r"python -m nltk\.downloader"):
        Tagger("nltk")


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(coarsen.CoarsenError, match=r"pip install '\.\[spacy\]'"):
        Tagger("spacy")
