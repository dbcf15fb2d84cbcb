"""Write a chat with a model's template, and find each message in the result.

Few templates mark their replies. So the template is also filled with placeholders, which shows the
fixed text around each message. That is done once for each sequence of roles. If a template does
more to a message than trim it, the message is found by replacing it alone and seeing what changes.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

import jinja2
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from coarsen.packing.model import ChatModel, first_line

_PLACEHOLDER = re.compile(r"COARSEN(\d+)MESSAGE")


class Turn(NamedTuple):
    role: str
    content: str
    plan_length: int = 0
    """How many of the content's first characters are its plan."""


class Place(NamedTuple):
    """Where a message is in the written chat."""

    number: int
    start: int
    end: int


class Refusal(Exception):
    """The template cannot write this chat."""


class Template:
    def __init__(self, model: ChatModel, today: date) -> None:
        self._template = _environment(today).from_string(model.template)
        self._variables = {"tools": None, "documents": None, **model.named_tokens}
        self._fixed_text = lru_cache(256)(self._split_at_placeholders)

    def write(self, turns: Sequence[Turn]) -> str:
        messages = [{"role": turn.role, "content": turn.content} for turn in turns]
        try:
            return self._template.render(
                self._variables, messages=messages, add_generation_prompt=False
            )
        except Exception as error:
            raise Refusal(first_line(error)) from error

    def find(self, turns: Sequence[Turn], text: str) -> list[Place]:
        """Find the messages in the written chat, in its order. The template may omit some."""
        opening, rest = self._fixed_text(tuple([turn.role for turn in turns]))
        places, position = [], len(opening)
        for number, following in rest:
            content = turns[number].content
            if not text.startswith(content + following, position):
                content = content.strip()
                if not text.startswith(content + following, position):
                    return self._find_by_replacing(turns, text)
            places.append(Place(number, position, position + len(content)))
            position += len(content) + len(following)
        if position == len(text) and text.startswith(opening):
            return places
        return self._find_by_replacing(turns, text)

    def _split_at_placeholders(self, roles: tuple[str, ...]) -> tuple[str, list[tuple[int, str]]]:
        text = self.write([Turn(role, _placeholder(number)) for number, role in enumerate(roles)])
        opening, *rest = _PLACEHOLDER.split(text)
        return opening, list(zip(map(int, rest[::2]), rest[1::2], strict=True))

    def _find_by_replacing(self, turns: Sequence[Turn], text: str) -> list[Place]:
        places = []
        for number, turn in enumerate(turns):
            changed = [*turns[:number], Turn(turn.role, _placeholder(number)), *turns[number + 1 :]]
            before, found, after = self.write(changed).partition(_placeholder(number))
            if found:
                start = _count_shared(before, text)
                end = len(text) - _count_shared(after[::-1], text[start:][::-1])
                places.append(Place(number, start, end))
        return sorted(places, key=lambda place: place.start)


def _count_shared(one: str, other: str) -> int:
    """Count the first characters that two texts have in common."""
    ends = range(1, min(len(one), len(other)) + 1)
    return bisect_left(ends, True, key=lambda end: one[:end] != other[:end])


def _placeholder(number: int) -> str:
    return f"COARSEN{number}MESSAGE"


class _GenerationMarks(Extension):
    """Accepts `{% generation %}`, which changes nothing in the text."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> jinja2.nodes.Node:
        next(parser.stream)
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), True))


def _environment(today: date) -> jinja2.Environment:
    """The sandbox that `transformers` gives a template, but with one date for the whole run."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=[_GenerationMarks, "jinja2.ext.loopcontrols"],
    )
    environment.filters["tojson"] = _to_json
    environment.globals |= {
        "raise_exception": _raise,
        "strftime_now": lambda pattern: today.strftime(pattern),
    }
    return environment


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _raise(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
