"""Write a chat with a model's template, and find in the result what the model itself must write.

Few templates mark their replies. So the chat is written a second time with marks around each text,
each reasoning and each call's name, which shows where they went and which of them were cut. A reply
then reaches back to the end of the generation prompt, and on to the token that stops it.

Templates differ in how they take calls and reasoning. `Template` asks each with small chats.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import accumulate, chain, groupby, product
from operator import attrgetter
from typing import Any, NamedTuple, NoReturn, TypeAlias

import jinja2
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from coarsen.core.messages import ASSISTANT, THINKING, TOOL, USER
from coarsen.packing.encoder import any_of
from coarsen.packing.model import ChatModel, first_line

REASONING, THINKING_BLOCK, TEXT, FIRST_CALL = range(4)
"""The pieces of a message. Each further call has the next number."""
Tools: TypeAlias = Sequence[Any] | None
Marker: TypeAlias = Callable[[int, int, str], str]
"""From a message's number, a piece's number and its text, to what the template gets for it."""

_MARK = re.compile(r"COARSEN(\d+)PIECE(\d+)(OPENS|ENDS)")
_OPEN_BLOCK = re.compile(r"(?:<think>\s*(?:</think>\s*)?|</think>\s*)\Z")


class Turn(NamedTuple):
    role: str
    content: str
    """It opens with its plan, and is without `thinking`."""
    plan_length: int = 0
    thinking: str = ""
    """The `<think>` block that was written before the content."""
    reasoning: str = ""
    calls: Sequence[Any] = ()
    extras: Mapping[str, Any] = {}
    """Its other keys, such as `name`."""
    follows_prompt: bool = False
    """Whether `thinking` goes right after the generation prompt, as the template would cut it."""

    @property
    def is_plain(self) -> bool:
        return not (self.thinking or self.reasoning or self.calls or self.extras)

    @property
    def thought(self) -> str:
        """The text between the tags of `thinking`."""
        match = THINKING.match(self.thinking)
        return match[2] if match else ""

    def list_pieces(self) -> list[int]:
        """List the pieces that hold something. A blank message has its text."""
        texts = (self.reasoning, self.thought, self.content)
        pieces = [piece for piece, text in enumerate(texts) if text.strip()]
        return [*pieces, *range(FIRST_CALL, FIRST_CALL + len(self.calls))] or [TEXT]

    def with_thought(self, thought: str) -> "Turn":
        match = THINKING.match(self.thinking)
        return self._replace(thinking=match[1] + thought + match[3]) if match else self


class Place(NamedTuple):
    """Where a piece of a message is in the written chat, without the white space around it."""

    start: int
    end: int
    number: int
    piece: int
    is_whole: bool = True


class Span(NamedTuple):
    """A message up to the token that ends it. A reply starts where its generation prompt ends."""

    number: int
    start: int
    end: int
    text_start: int | None


class Refusal(Exception):
    """The template cannot write this chat."""


_VALUE = "COARSENVALUE"
_ID = "a1b2c3d4e"  # Mistral's templates take only nine letters and digits.
_PARAMETERS = {"type": "object", "properties": {"key": {"type": "string", "description": "A key"}}}
_FUNCTION = {"name": "coarsen_tool", "description": "A tool", "parameters": _PARAMETERS}
_TOOLS = [{"type": "function", "function": _FUNCTION}]
_QUESTION, _ANSWER = Turn(USER, "COARSENQUESTION"), Turn(ASSISTANT, "COARSENANSWER")
_RESULT = Turn(TOOL, "COARSENRESULT", extras={"tool_call_id": _ID, "name": "coarsen_tool"})


def _make_call(arguments: object) -> Turn:
    function = {"name": "coarsen_tool", "arguments": arguments}
    return Turn(ASSISTANT, "", calls=[{"id": _ID, "type": "function", "function": function}])


class Template:
    def __init__(self, model: ChatModel, added_tokens: Iterable[str], today: date) -> None:
        compile_ = _make_environment(today).from_string
        self._plain = compile_(model.template)
        self._for_tools = compile_(model.tool_template) if model.tool_template else self._plain
        self._variables: dict[str, Any] = {
            "documents": None,
            "add_generation_prompt": False,
            **model.named_tokens,
        }
        self._knows_think = "think>" in model.template
        self._eos = str(model.named_tokens.get("eos_token", ""))
        token = f"(?:{any_of(filter(str.strip, [*added_tokens, self._eos]))})"
        self._token = re.compile(token)
        up_to_eos = f"{token}*?{re.escape(self._eos)}|" if self._eos else ""
        self._ending = re.compile(rf"\s*(?:{up_to_eos}{token})")
        self._find_fixed_text = lru_cache(256)(self._split_at_texts)
        self._measure_opening = lru_cache(256)(self._search_opening)
        self._measure_ending = lru_cache(256)(self._search_ending)

        self._no_text: str | None = None
        self._arguments: type | None = None
        self._reasoning_key = "reasoning_content"
        self._call = self._ask_about_calls()
        self._has_reasoning_key = self._ask_about_reasoning()
        self._stops, self._missing_stops = self._ask_about_stops()

    def adapt(self, turn: Turn) -> Turn:
        """Return a message with its calls and reasoning in the form that this template takes."""
        if turn.calls:
            turn = turn._replace(calls=list(map(self._adapt_call, turn.calls)))
        return _move_thinking(turn) if turn.thinking and self._doubles_think else turn

    def list_forms(self, reply: Turn) -> list[Turn]:
        """List the forms in which the template may show a last reply whole, its own first."""
        if self._has_reasoning_key:
            return [reply, _move_thinking(reply)]
        reasoning = _move_thinking(reply).reasoning.strip("\n")
        if not (reasoning and self._knows_think):
            return [reply]
        block = f"<think>\n{reasoning}\n</think>\n\n"
        return [reply, reply._replace(reasoning="", thinking=block, follows_prompt=True)]

    @cached_property
    def shows_tools(self) -> bool:
        return "coarsen_tool" in self._try([_QUESTION, _ANSWER], _TOOLS)

    def write(self, turns: Sequence[Turn], tools: Tools = None, mark: Marker | None = None) -> str:
        """Write a chat. Where only the next turn's opening stops a reply, the last gets it too."""
        turns = [_mark_pieces(t, partial(mark, n)) for n, t in enumerate(turns)] if mark else turns
        last = turns[-1]
        if last.follows_prompt:
            prompt = self.render(turns[:-1], tools, add_generation_prompt=True)
            usual, alone = (
                self.render([_QUESTION, each]) for each in (_ANSWER, last._replace(thinking=""))
            )
            rest = alone[_count_shared(usual.partition(_ANSWER.content)[0], alone) :]
            text = _OPEN_BLOCK.sub("", prompt) + last.thinking + rest
        else:
            text = self.render(turns, tools)
        return text + self._missing_stops[bool(last.calls)] if last.role == ASSISTANT else text

    def find_places(self, turns: Sequence[Turn], tools: Tools, text: str) -> list[Place]:
        """Find the messages' pieces in the written chat, in its order. It may lack some."""
        if not tools and all(turn.is_plain for turn in turns):
            numbers, fixed = self._find_fixed_text(tuple([turn.role for turn in turns]))
            contents = [turns[number].content for number in numbers]
            pieces = [*chain.from_iterable(zip(fixed, contents, strict=False)), fixed[-1]]
            if "".join(pieces) == text and contents == list(map(str.strip, contents)):
                ends = list(accumulate(map(len, pieces)))
                return list(map(Place, ends[::2], ends[1::2], numbers, [TEXT] * len(numbers)))
        with suppress(Refusal):
            places, unmarked = _read_marks(self.write(turns, tools, _mark))
            if unmarked == text:
                return places
        return sorted(self._find_one_by_one(turns, tools, text))

    def find_spans(self, turns: Sequence[Turn], text: str, places: list[Place]) -> Iterator[Span]:
        """Widen the pieces to whole turns. A template may put a tool's result inside a reply."""
        runs = [list(run) for _, run in groupby(places, attrgetter("number"))]
        next_starts = [*(run[0].start for run in runs[1:]), len(text)]
        done, end, role = 0, 0, USER
        for run, next_start in zip(runs, next_starts, strict=False):
            first, last = run[0], run[-1]
            start = end
            if turns[first.number].role == ASSISTANT:
                opening = self._measure_opening(text[done : first.start], role == TOOL)
                start = max(end if role == ASSISTANT else 0, done + opening)
            done, role = last.end, turns[first.number].role
            end = done + self._measure_ending(text[done:next_start], last.piece == TEXT)
            text_start = next((place.start for place in run if place.piece == TEXT), None)
            yield Span(first.number, start, end, text_start)

    def render(self, turns: Sequence[Turn], tools: Tools = None, **variables: bool) -> str:
        """Write a chat as `apply_chat_template` does."""
        template = self._for_tools if tools else self._plain
        messages = list(map(self._as_message, turns))
        try:
            return template.render(self._variables | variables, messages=messages, tools=tools)
        except Exception as error:
            raise Refusal(first_line(error)) from error

    def _as_message(self, turn: Turn) -> dict[str, Any]:
        content = turn.thinking + turn.content
        message = {"role": turn.role, "content": content, **turn.extras}
        if turn.reasoning:
            message[self._reasoning_key] = turn.reasoning
        if turn.calls:
            message |= {"content": content or self._no_text, "tool_calls": turn.calls}
        return message

    def _adapt_call(self, call: Any) -> dict[str, Any]:
        match call:
            case {"function": {"name": str()} as function}:
                arguments = function.get("arguments", {})
            case _:
                raise Refusal("a call names no function")
        if self._arguments is str and not isinstance(arguments, str):
            arguments = _to_json(arguments)
        elif self._arguments is dict and isinstance(arguments, str):
            try:
                arguments = json.loads(arguments.strip() or "{}")
            except (ValueError, RecursionError):
                raise Refusal(
                    "it takes a call's arguments as an object, and they are no JSON"
                ) from None
        return {**call, "function": {**function, "arguments": arguments}}

    def _split_at_texts(self, roles: tuple[str, ...]) -> tuple[list[int], list[str]]:
        """Return the messages that a plain chat shows, and the template's own text around them."""
        places, text = _read_marks(self.write([Turn(role, "") for role in roles], None, _mark))
        cuts = [0, *(place.start for place in places), len(text)]
        return [place.number for place in places], list(
            map(text.__getitem__, map(slice, cuts, cuts[1:]))
        )

    def _find_one_by_one(self, turns: Sequence[Turn], tools: Tools, text: str) -> Iterator[Place]:
        """Mark each piece alone and see what changes, for a template that the marks disturb."""
        for number, turn in enumerate(turns):
            for piece in turn.list_pieces():
                marked = self.write(turns, tools, partial(_mark_only, (number, piece)))
                places, unmarked = _read_marks(marked)
                for place in places:
                    start = _count_shared(unmarked[: place.start], text)
                    after = _count_shared(unmarked[place.end :][::-1], text[start:][::-1])
                    yield place._replace(start=start, end=len(text) - after)

    def _search_opening(self, before: str, is_after_result: bool) -> int:
        """Return how much of the template's text before a reply is the generation prompt's."""
        usual, thinking = self._prompts[is_after_result]
        prompt = usual if usual in before else thinking
        sizes = range(1, len(prompt) + 1)
        size = bisect_left(sizes, True, key=lambda size: prompt[:size] not in before)
        cut_tokens = (t.start() for t in self._token.finditer(prompt) if t.start() < size < t.end())
        size = next(cut_tokens, size)
        return before.rindex(prompt[:size]) + size if size else 0

    def _search_ending(self, after: str, is_after_text: bool) -> int:
        """Return how much of the template's text after a message ends its turn."""
        if is_after_text and (match := self._ending.match(after)):
            return match.end()
        for stop in self._stops:
            if stop in after:
                return after.rindex(stop) + len(stop)
        return len(after) - len(after.lstrip() if is_after_text else "")

    def _try(self, turns: list[Turn], tools: Tools = None, **variables: bool) -> str:
        try:
            return self.render(turns, tools, **variables)
        except Refusal:
            return ""

    def _ask_about_calls(self) -> Turn:
        """Settle the form of the arguments and of a missing text, and return a call in that form.

        Given the other form, templates fail, write `None`, or write the arguments quoted twice.
        """
        forms = [_make_call({"key": _VALUE}), _make_call(_to_json({"key": _VALUE}))]
        for no_text in (None, ""):
            self._no_text = no_text
            texts = [self._try([_QUESTION, form], _TOOLS) for form in forms]
            for kind, form, text in zip((dict, str), forms, texts, strict=True):
                written = text.partition(_QUESTION.content)[2]
                if _VALUE in written and "None" not in written and "{'key'" not in written:
                    self._arguments = None if texts[0] == texts[1] else kind
                    return form
        return forms[0]

    def _ask_about_reasoning(self) -> bool:
        """Settle the key under which the template takes reasoning, and tell whether it has one."""
        keys = ("reasoning_content", "thinking", "reasoning")
        for key, reply in product(keys, (_ANSWER, self._call)):
            self._reasoning_key = key
            if "COARSENREASONING" in self._try(
                [_QUESTION, reply._replace(reasoning="COARSENREASONING")]
            ):
                return True
        return False

    def _ask_about_stops(self) -> tuple[list[str], tuple[str, str]]:
        """Return the tokens that stop a reply, and what a last answer and a last call lack."""

        def find_tail(turns: list[Turn], last: str, tools: Tools = None) -> str:
            return self._try(turns, tools).partition(last)[2]

        def find_stop(tail: str) -> str:
            match = self._ending.match(tail)
            return self._token.findall(match[0]).pop() if match else ""

        answer, call = [_QUESTION, _ANSWER], [_QUESTION, self._call]
        last_answer, last_call = find_tail(answer, _ANSWER.content), find_tail(call, _VALUE, _TOOLS)
        earlier_answer = find_tail([*answer, _QUESTION], _ANSWER.content)
        missing = "", ""
        if not last_answer.strip():
            earlier_call = find_tail([*call, _RESULT], _VALUE, _TOOLS)
            missing = find_stop(earlier_answer), find_stop(earlier_call[len(last_call) :])
        of_call = self._token.findall(last_call + missing[1])[-1:]
        stops = [find_stop(last_answer), find_stop(earlier_answer), *of_call, self._eos]
        return list(filter(None, stops)), missing

    @cached_property
    def _prompts(self) -> list[tuple[str, str]]:
        """How the generation prompt ends after a user's message, and after a tool's result.

        Each is as usual and with thinking on, since some templates usually close the reasoning.
        """

        def find(turns: list[Turn], tools: Tools, **variables: bool) -> str:
            texts = (
                self._try(turns, tools, add_generation_prompt=on, **variables)
                for on in (False, True)
            )
            bare, prompted = (text.partition(turns[-1].content)[2] for text in texts)
            return prompted[_count_shared(bare, prompted) :] or prompted

        chats = (([_QUESTION], None), ([_QUESTION, self._call, _RESULT], _TOOLS))
        asked, answered = ((find(*chat), find(*chat, enable_thinking=True)) for chat in chats)
        return [asked, answered if all(answered) else asked]

    @cached_property
    def _doubles_think(self) -> bool:
        """Whether the template would put an empty `<think>` block before a reply's own."""
        text = self._try([_QUESTION, _ANSWER._replace(thinking="<think>\nhm\n</think>\n\n")])
        return (
            self._has_reasoning_key and text.partition(_QUESTION.content)[2].count("</think>") > 1
        )


def _move_thinking(turn: Turn) -> Turn:
    """Return a reply with its `<think>` block as its reasoning."""
    reasoning = "\n\n".join(filter(None, (turn.reasoning, turn.thought.strip("\n"))))
    return turn._replace(thinking="", reasoning=reasoning)


def _mark_pieces(turn: Turn, mark: Callable[[int, str], str]) -> Turn:
    pieces = turn.list_pieces()
    reasoning, thought, content = (
        mark(piece, text) if piece in pieces else text
        for piece, text in enumerate((turn.reasoning, turn.thought, turn.content))
    )
    calls = [
        call | {"function": call["function"] | {"name": mark(piece, call["function"]["name"])}}
        for piece, call in enumerate(turn.calls, FIRST_CALL)
    ]
    return turn.with_thought(thought)._replace(reasoning=reasoning, content=content, calls=calls)


def _mark(number: int, piece: int, text: str) -> str:
    """Put marks inside the white space around a text, which the template may then still trim."""
    mark, core = f"COARSEN{number}PIECE{piece}", text.strip()
    start = text.index(core)
    return f"{text[:start]}{mark}OPENS{core}{mark}ENDS{text[start + len(core) :]}"


def _mark_only(chosen: tuple[int, int], number: int, piece: int, text: str) -> str:
    return _mark(number, piece, text) if (number, piece) == chosen else text


def _read_marks(marked: str) -> tuple[list[Place], str]:
    """Return where each piece first stands in the unmarked text, and that text."""
    parts = _MARK.split(marked)
    found: dict[tuple[int, int], dict[str, int]] = {}
    positions = accumulate(map(len, parts[::4]))
    for at, number, piece, side in zip(
        positions, parts[1::4], parts[2::4], parts[3::4], strict=False
    ):
        found.setdefault((int(number), int(piece)), {}).setdefault(side, at)
    places = [
        Place(min(sides.values()), max(sides.values()), *key, len(sides) == 2)
        for key, sides in found.items()
    ]
    return places, "".join(parts[::4])


def _count_shared(one: str, other: str) -> int:
    """Count the first characters that two texts have in common."""
    ends = range(1, min(len(one), len(other)) + 1)
    return bisect_left(ends, True, key=lambda end: one[:end] != other[:end])


class _GenerationMarks(Extension):
    """Accepts `{% generation %}`, which changes nothing in the text."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> jinja2.nodes.Node:
        next(parser.stream)
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), True))


def _make_environment(today: date) -> jinja2.Environment:
    """Make the sandbox that `transformers` gives a template, with one date for the whole run."""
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
