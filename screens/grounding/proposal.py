"""A model's reply, as something to be verified: its words, its points, and its yes or no."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from screens.geometry import Box, Size
from screens.grounding.points import GESTURE, Mark, Scale, aimed_at, marks
from screens.language.words import quotes
from vga_common.types import Json

_MAX_POINTS = 8
_REFUSAL = re.compile(
    r"\b(?:no answer|unanswerable|not answerable)\b"
    r"|(?:\bnot|n['\u2019]t|\bcannot)\b.{0,30}\b(?:shown|visible|displayed|on th\w+ (?:screen|page))\b"
    r"|\bthere (?:is|are) no(?:ne)?\b"
    r"|(?:\bnot|n['\u2019]t) (?:appear to |seem to )?(?:have|show|contain|see|display)\b"
    r"|\b(?:see|shows?|has|have) no\b"
    r"|(?:\bnot|n['\u2019]t|\bcannot) (?:be )?"
    r"(?:find|found|include|offer|present|available|exist|appear|tell|know)\b",
    re.IGNORECASE,
)

_THINK = re.compile(r"<(/?)(?:\w{1,20}_)?think(?:ing)?>", re.IGNORECASE)
_THOUGHT = re.compile(r"\s*+(?:Thought|Reflection|Action_Summary):")
_ACTION = re.compile(r"\b(?:Action|(?:Final )?Answer):")
_CALL_TAG = r"<(?P<tag>tool_call|function_calls|invoke|function)[ =>]"
_CODE = re.compile(
    rf"""{_CALL_TAG}|(?P<point><points?\s[^<>]*+>?)|(?:\[\s*+)?\{{\s*+(?:\\?["']|\w++\s*+:)"""
    rf"|(?<![\w.])(?:[a-z_]++\.)?(?:[a-z_]++\((?=\s*+\w++\s*+=|\))|{GESTURE}\((?=\s*+[-\d(\[]))",
    re.IGNORECASE,
)
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_BRACKET = re.compile(rf"{_STRING}|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])", re.DOTALL)
_PARAMETER = re.compile(r"""<parameter(?:=| name=)["']?(\w++)["']?>([^<]*+)""")
_TEXT_FIELD = re.compile(
    r"\b(answer|verdict|text|content|message|label|alt|description|thought|reason|reasoning|explanation)"
    rf"""["']?\s*+[:=]\s*+({_STRING}|[\w.-]++)""",
    re.IGNORECASE | re.DOTALL,
)
_ANSWERS = re.compile(r"""\bfinish(?:ed)?\(|\baction["']?\s*+[:=]\s*+["']answer""")
_NOTHING = r"(?:null|\[\s*+\]|\{\s*+\}|[\[(]\s*+(?:null|none)\s*+,\s*+(?:null|none)\s*+[\])])"
_NO_PLACE = re.compile(
    r"(?:coordinates?|points?|box(?:es)?|_2d|element|position|target|answer|\bx)"
    rf"""["']?\s*+[:=]\s*+["']?(?:none|{_NOTHING})""",
    re.IGNORECASE,
)
_SPECIAL_TOKEN = r"<\|\w{1,30}\|>"
_MARKUP = re.compile(
    rf"{_SPECIAL_TOKEN}|</?(?:points?|b?box|ref|click|answer|tool_call)>|```(?:[a-z_]{{1,12}}(?=\s))?"
)
_GAP = "\0"  # It stands where a point or some code was taken out of the prose.
_NAME_OF_POINT = re.compile(
    r"(?:\0|<ref>|<\|object_ref_start\|>)([^<\0]*+)(?:</points?>|</ref>|<\|object_ref_end\|>)"
)
_AROUND_GAP = re.compile(
    r" ?(?:\b(?:located )?at )?(?:\b(?:the )?(?:coordinates?|position|point):? )?"
    r"[(\[`]{0,2}\0(?:[\s,]{0,3}\0)*+[)\]`]{0,2}"
)

_TAP_ON = re.compile(
    r"(?P<negated>(?:\bnot|n['\u2019]t|\bnever|\bavoid|\binstead of|\bafter|\bbefore|\bwithout) (?:\w+ )?)?"
    r"(?:\b(?:tap(?:ping)?|(?:click|press|select|touch|open)(?:ing)?|choose|hit|toggle|use)\b|\u70b9\u51fb)"
    # A label after one of these words is a landmark, or belongs to another step.
    r"(?: (?!(?:next|beside|near|above|below|under|left|right|of|to|for|in|and|then|after|before)\b)"
    r"[\w-]+){0,6}:? ?\**$",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"\W*+(?:(?P<yes>yes|true)|no|false)\b", re.IGNORECASE)


class Proposal(NamedTuple):
    said: str
    """The final answer as it was written, or the whole reply if that is `sent`."""
    points: Sequence[Box] = ()
    sent: bool = False
    """The caller already has these words, so the reply must keep them."""
    words: str = ""
    """The final answer's prose, without points or code. Of code alone, the answer that it states."""
    refused: bool = False
    """It gives no point, and says that there is none: in words, or as `[-1, -1]` or null."""
    structured: bool = False
    """It is JSON, a call or a bare point, and no sentence that could be shown to a person."""
    label: str | None = None
    """The quoted label that it says to tap, if it gives no point."""
    trust: float | None = None
    """The measured share of its model's unconfirmed points that were right, if that makes them `grounded`."""


class _Answer(NamedTuple):
    prose: str
    """With a gap for each piece of code."""
    in_prose: list[Mark]
    code: list[str]
    """Without the values of its text fields, which may look like points."""
    stated: str
    """The answer in one of those fields."""

    def aims(self) -> Sequence[Mark]:
        """An agent acts on its code, whatever the sentence beside it says."""
        coded = [mark for piece in self.code for mark in aimed_at(marks(piece, code=True), piece)]
        return coded or aimed_at(self.in_prose, _unquoted(self.prose))


def read_proposal(said: str, scale: Scale | Size | None, size: Size, sent: bool = False) -> Proposal:
    """`scale` is what the model calls the far edge, or each of the two, or None if it cannot point."""
    final = said[slice(*_final_span(said))].strip()
    answer = _split(final)
    aims = answer.aims()
    points = [box for mark in aims if (box := _box(mark, scale, size))][:_MAX_POINTS]
    # A pair that is no place on this screen may be the answer itself, as in "(2019, 2020)".
    places = [mark for mark in answer.in_prose if mark.declines or _box(mark, scale, size)]
    prose = _without(answer.prose, places)
    empty = bool(re.fullmatch(_NOTHING, _plain(prose), re.IGNORECASE))
    structured = empty or (_GAP in prose and not re.search(r"\w", _plain(_NAME_OF_POINT.sub("", prose))))
    words = answer.stated if structured else _plain(prose)
    nothing = empty or any(mark.declines for mark in aims)
    nothing = nothing or (not answer.stated and any(_NO_PLACE.search(piece) for piece in answer.code))
    refused = not points and (nothing or is_refusal(_unquoted(words)))
    label = None if points or refused or structured else _label(words)
    return Proposal(said if sent else final, points, sent, words, refused, structured, label)


def has_points(said: str) -> bool:
    """Whether reading the reply needs a scale."""
    return any(not mark.declines for mark in _split(said[slice(*_final_span(said))]).aims())


def is_all_answer(said: str) -> bool:
    """Whether the reply so far has no reasoning, so that it may be shown as it comes."""
    return _final_span(said) == (0, len(said))


def is_refusal(said: str) -> bool:
    return bool(_REFUSAL.search(said[:400]))


def yes_or_no(proposal: Proposal) -> bool | None:
    """None if it opens with neither, or only declines, as "No answer" does."""
    found = _YES_OR_NO.match(proposal.words)
    if not found or _REFUSAL.match(proposal.words):
        return None
    return bool(found["yes"])


def yes_odds(logprobs: Sequence[Json]) -> float:
    """The log-odds of "yes" against "no" as the final answer's first word, from entries in OpenAI's shape."""
    tokens = [entry.get("token", "") for entry in logprobs]
    said = "".join(tokens)
    start, end = _final_span(said)
    if start and start == end:
        return 0.0
    word = re.compile(r"\w").search(said, start, end)
    before = word.start() if word else start
    chances = {"yes": 1e-4, "no": 1e-4}
    for token, entry in zip(tokens, logprobs, strict=True):
        before -= len(token)
        if before < 0 or not said:
            for other in entry["top_logprobs"]:
                if (name := other["token"].strip().lstrip('>*"').lower()) in chances:
                    chances[name] += math.exp(other["logprob"])
            break
    return math.log(chances["yes"] / chances["no"])


def _box(mark: Mark, scale: Scale | Size | None, size: Size) -> Box | None:
    if isinstance(scale, tuple):
        pixels = tuple(value * size[i % 2] / scale[i % 2] for i, value in enumerate(mark.values))
        return mark._replace(values=pixels).box("pixels", size)
    return mark.box(scale, size) if scale else None


def _final_span(said: str) -> tuple[int, int]:
    """Where the final answer is. It is empty if the reply ends while the model is still reasoning."""
    start, end = 0, len(said)
    # A chat template may write the opening tag itself, so only the last tag matters.
    for tag in _THINK.finditer(said):
        start = tag.end() if tag[1] else end
    if (opens := said.rfind("<answer>", start)) >= 0:
        start = opens + len("<answer>")
    if (closes := said.find("</answer>", start)) >= 0:
        end = closes
    actions = list(_ACTION.finditer(said, start, end))
    if _THOUGHT.match(said, start):
        call = re.compile(_CALL_TAG).search(said, start, end)
        # The word may also stand inside the thought, so one that starts a line comes first.
        action = next((one for one in actions if said[one.start() - 1] == "\n"), None)
        start = (action or actions[-1]).end() if actions else call.start() if call else end
    elif actions and not said[start : actions[0].start()].strip():
        start = actions[0].end()
    return start, end


def _split(final: str) -> _Answer:
    final = final.replace(_GAP, " ")
    prose, code, stated, at = [], [], "", 0
    for start, end in _code_spans(final):
        prose.append(final[at:start])
        piece, at = final[start:end], end
        piece = _PARAMETER.sub(lambda p: f" {p[1]}={json.dumps(p[2].strip(), ensure_ascii=False)}", piece)
        # A tool call's arguments are JSON inside a JSON string, so there are two levels to read.
        for _ in range(2):
            stated = stated or _stated(piece)
            piece = _unescaped(_TEXT_FIELD.sub(_emptied, piece))
        code.append(re.sub(_SPECIAL_TOKEN, "", piece))
    text = _GAP.join([*prose, final[at:]])
    return _Answer(text, marks(_unquoted(text), code=False), code, stated)


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each tool call, JSON value and function call. One that is never closed runs to the end."""
    end = 0
    while found := _CODE.search(text, end):
        if found["tag"]:
            closes = text.find(closing := f"</{found['tag']}>", found.end())
            end = len(text) if closes < 0 else closes + len(closing)
        else:
            end = found.end() if found["point"] else _closed_at(text, found.start())
        yield found.start(), end


def _closed_at(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += bool(token["opens"]) - bool(token["closes"])
        if not depth:
            return token.end()
    return len(text)


def _stated(piece: str) -> str:
    keys = ("answer", "verdict", *(("text", "content", "message") if _ANSWERS.search(piece) else ()))
    for key, value in _TEXT_FIELD.findall(piece):
        if key.lower() in keys and value not in ("null", "None"):
            try:
                text = json.loads(value) if value[0] == '"' else _unescaped(value.strip("'"))
            except ValueError:
                text = value.strip('"')
            # JSON can escape half of a surrogate pair, which no reply could hold.
            return str(text).encode(errors="replace").decode().strip()
    return ""


def _emptied(field: re.Match[str]) -> str:
    return field[0] if field[2] in ("null", "None") else field[0].removesuffix(field[2]) + '""'


def _unescaped(text: str) -> str:
    return re.sub(r"""\\(["'\\nt])""", lambda found: " " if found[1] in "nt" else found[1], text)


def _unquoted(text: str) -> str:
    """Of the same length, with each quoted label blanked: its words are the screen's and not the model's."""
    letters = list(text)
    for quote in quotes(text):
        if any(letter.isalpha() for letter in quote.text):
            letters[quote.start : quote.end] = "_" * (quote.end - quote.start)
    return "".join(letters)


def _without(prose: str, places: Sequence[Mark]) -> str:
    letters = list(prose)
    for place in places:
        letters[place.start : place.end] = _GAP * (place.end - place.start)
    return "".join(letters)


def _plain(prose: str) -> str:
    # Molmo's tag wraps a name, which is part of the sentence.
    prose = _MARKUP.sub("", _NAME_OF_POINT.sub(lambda found: found[1] or _GAP, prose))
    return (_AROUND_GAP.sub("", re.sub(r"[ \t]++", " ", prose)) if _GAP in prose else prose).strip()


def _label(words: str) -> str | None:
    """Of several taps it is the first, which is the one for this screen."""
    words = re.sub(r'\*\*([^*"\n]{1,200})\*\*', r'"\1"', words)
    for quote in quotes(words):
        told = _TAP_ON.search(words[max(quote.start - 80, 0) : quote.start])
        alone = quote.start == 0 and quote.end >= len(words) - 1
        if alone or (told and not told["negated"]):
            return quote.text.rstrip(".,") or None
    return None
