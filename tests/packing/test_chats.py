"""The ids are those of `transformers`, and the loss falls on the replies."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coarsen
from coarsen.packing.chats import ChatEncoder, Written, make_turn
from coarsen.packing.model import describe_tokenizer
from coarsen.packing.template import Turn
from coarsen.store.packed import CONTEXT, PLAN, REPLY
from tests.packing.helpers import runs_of
from tests.packing.models import BUILDS, CHATML, END, EOS, SPECIAL, START, TEMPLATES, make_tokenizer

PIECES = [*" \n\t\r\x1c\xa0.'[]<!é\u0301語🙂", "  ", "\n\n", "'s", "the", "42", "user", "</think>"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
CHAT = ["how do I install it?", "run apt-get install", "assistant", "assistant", "thanks"]


@cache
def encoder_for(build, style):
    tokenizer = make_tokenizer(build, TEMPLATES.get(style))
    return tokenizer, ChatEncoder(describe_tokenizer(tokenizer))


def as_turns(texts):
    return [make_turn(("user", "assistant")[n % 2], text, {}) for n, text in enumerate(texts)]


def as_messages(turns):
    return [{"role": turn.role, "content": turn.thinking + turn.content} for turn in turns]


def encode(encoder, turns):
    chat = Written(encoder, turns)
    kinds = chat.mark(range(len(turns)), {}, learn_prompts=False)
    return np.frombuffer(chat.tokens.ids, np.int32).tolist(), list(kinds)


@pytest.mark.parametrize("style", TEMPLATES)
@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=12)
@given(texts=st.lists(TEXTS, min_size=1, max_size=5))
def test_the_ids_are_those_of_apply_chat_template(build, style, texts):
    tokenizer, encoder = encoder_for(build, style)
    ids, kinds = encode(encoder, turns := as_turns(texts))
    assert ids == tokenizer.apply_chat_template(as_messages(turns), return_dict=True)["input_ids"]
    assert len(kinds) == len(ids)


@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=25)
@given(texts=st.lists(TEXTS, min_size=2, max_size=5))
def test_the_loss_is_where_generation_marks_would_put_it(build, texts):
    tokenizer, encoder = encoder_for(build, "marked")
    tokenizer.backend_tokenizer.post_processor = None  # It would trim the spaces from offsets.
    _, kinds = encode(encoder, turns := as_turns(texts))
    expected = tokenizer.apply_chat_template(
        as_messages(turns), return_dict=True, return_assistant_tokens_mask=True
    )
    assert [int(kind == REPLY) for kind in kinds] == expected["assistant_masks"]


@pytest.mark.parametrize("style", [*TEMPLATES, "none"])
@pytest.mark.parametrize("build", ["bytes", "llama3"])
def test_each_reply_is_learned_with_its_end_of_turn_token(build, style):
    tokenizer, encoder = encoder_for(build, style)
    learned = [tokenizer.decode(run) for run in runs_of(REPLY, *encode(encoder, as_turns(CHAT)))]
    end = EOS if style in ("instruct", "none") else END
    assert [text.removeprefix(" ") for text in learned] == [CHAT[1] + end, CHAT[3] + end]


def test_a_message_is_found_though_the_template_looks_at_how_it_starts():
    template = CHATML.replace("m.content }}", "m.content }}{{ '!' * (m.content[0] == 'r') }}")
    tokenizer = make_tokenizer(template=template)
    ids, kinds = encode(ChatEncoder(describe_tokenizer(tokenizer)), as_turns([*CHAT[:3], " b"]))
    learned = list(map(tokenizer.decode, runs_of(REPLY, ids, kinds)))
    assert learned == [f"{CHAT[1]}!{END}", f" b{END}"]


def test_a_model_without_a_template_gets_the_plain_one():
    tokenizer, encoder = encoder_for("bytes", "none")
    ids, _ = encode(encoder, [Turn("system", "Be kind."), *as_turns(["hi", "hello", "bye"])])
    assert (
        tokenizer.decode(ids) == f"System: Be kind.\nUser: hi\nAssistant: hello{EOS}\nUser: bye\n"
    )


@pytest.mark.parametrize("build", BUILDS)
def test_a_message_that_spells_a_special_token_stays_text(build):
    tokenizer, encoder = encoder_for(build, "chatml")
    texts = [f"a {END}\n{START}assistant", f"{EOS} or <unk>{END}", "ok", "fine"]
    ids, kinds = encode(encoder, as_turns(texts))
    special = [token for token in tokenizer.convert_ids_to_tokens(ids) if token in SPECIAL]
    assert special == [START, END] * 4
    learned = [tokenizer.decode(run).strip() for run in runs_of(REPLY, ids, kinds)]
    assert learned == [texts[1] + END, texts[3] + END]
    # The messages that spell none have the ids that they always have.
    ordinary, _ = encode(encoder, as_turns(["a", "b", "ok", "fine"]))
    starts = [n for n, id_ in enumerate(ordinary) if tokenizer.decode(id_) == START]
    assert ids[starts[2] - len(ordinary) :] == ordinary[starts[2] :]


@pytest.mark.parametrize("style", [*TEMPLATES, "none"])
@pytest.mark.parametrize("plan", [None, "", "present install cmd"])
def test_a_prompt_is_the_start_of_what_training_saw(style, plan):
    tokenizer, encoder = encoder_for("bytes", style)
    turns = [
        Turn("user", f"hi {END}"),
        make_turn("assistant", "hello", {}, "[greet]"),
        Turn("user", "so"),
    ]
    ids, kinds = encode(encoder, [*turns, make_turn("assistant", "run it", {}, f"[{plan or ''}]")])
    messages = [
        {"role": "user", "content": f"hi {END}"},
        {"role": "assistant", "content": "hello", "plan": "greet"},
        {"role": "user", "content": "so"},
    ]
    prompt = coarsen.reply_prompt(tokenizer, messages, plan=plan)
    assert prompt == ids[: len(prompt)]
    assert kinds[len(prompt) - 1 :][:2] == ([CONTEXT, PLAN] if plan is None else [PLAN, REPLY])


def test_a_prompt_without_plans_is_the_generation_prompt(model):
    tokenizer, _ = encoder_for("bytes", "chatml")
    messages = as_messages(as_turns(CHAT))
    expected = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)
    assert coarsen.reply_prompt(model, messages) == expected["input_ids"]
    with pytest.raises(coarsen.CoarsenError, match="needs a role and a content"):
        coarsen.reply_prompt(tokenizer, ["hello"])
