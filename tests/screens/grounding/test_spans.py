import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from screens.geometry import Box
from screens.grounding.answers import Reader
from screens.grounding.spans import Spans
from screens.perception.document import Element


def column(*texts):
    boxes = [Box(20, 100 + 60 * i, 400, 130 + 60 * i) for i in range(len(texts))]
    return [Element(box, box, "text", text) for box, text in zip(boxes, texts, strict=True)]


def test_values_inside_a_line_are_spans():
    spans = Spans(column("Updated: Nov 29, 2015 at 8:30 PM", "4.5 km to Springfield"), (540, 960))
    assert {"Nov 29, 2015", "8:30 PM", "4.5", "4.5 km", "Springfield"} <= {span.text for span in spans.spans}


@settings(max_examples=60)
@given(st.lists(st.text(max_size=40), max_size=5), st.text(max_size=40))
def test_any_text_gives_probabilities_over_its_own_pieces(texts, question):
    opinion = Reader().read(column(*texts), (540, 960), question)
    chances = [opinion.other, opinion.none, *(chance for _, chance in opinion.ranked)]
    assert np.isfinite(chances).all() and sum(chances) < 1.001
    assert all(hit.text in hit.element.text for hit, _ in opinion.ranked)
