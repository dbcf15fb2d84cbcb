import sys

import pytest

import coarsen
from coarsen import CoarsenError


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": None}, "pack has no model. Give .* --model"),
        ({"context": 0}, "context is 0. Give a whole number from 2"),
        ({"context": 10**9}, "from 2 to 1,048,576"),
        ({"loss": "none"}, "Choose from: replies, all"),
        ({"date": "26/07/2024"}, "Give a day such as"),
        ({"plan": "words"}, "no words sequences for --plan. Choose from: noun"),
    ],
)
def test_a_bad_option_is_refused_before_the_model_is_loaded(options, message, ubuntu, tmp_path):
    with pytest.raises(CoarsenError, match=message):
        coarsen.pack(ubuntu, tmp_path / "p", **{"model": "./absent"} | options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("contxt = 5", "no key 'contxt'. The nearest known one is context"),
        ("context = 'long'", r"coarsen.toml: in \[pack\], --context is 'long'"),
    ],
)
def test_a_bad_recipe_is_named(line, message, ubuntu, tmp_path):
    (tmp_path / "coarsen.toml").write_text(f"[pack]\nmodel = './m'\noutput = 'p'\n{line}")
    with pytest.raises(CoarsenError, match=message):
        coarsen.pack(ubuntu, config=tmp_path / "coarsen.toml")


def test_without_the_extra_it_says_what_to_install(ubuntu, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(CoarsenError, match=r"pip install .*\[lm\]"):
        coarsen.pack(ubuntu, tmp_path / "p", model=tmp_path)
