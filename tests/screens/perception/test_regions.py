from hypothesis import given, settings
from hypothesis import strategies as st

from screens.geometry import Box
from screens.perception.regions import BoxIndex

boxes = st.builds(Box, *[st.integers(-100, 700)] * 4)


@settings(derandomize=True, max_examples=60)
@given(st.lists(boxes, max_size=15), boxes)
def test_the_index_agrees_with_comparing_every_box(stored, query):
    assert BoxIndex(stored).overlapping(query) == [
        i for i, box in enumerate(stored) if box.intersect(query).area
    ]
