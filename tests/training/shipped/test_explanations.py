from training.shipped.explanations import read_explanations
from training.shipped.perception.labels import real_screens


def test_every_slot_is_an_element_of_a_training_screen():
    counts = {screen.image: len(screen.elements) for screen in real_screens("train")}
    explanations = list(read_explanations())
    assert explanations
    for one in explanations:
        assert len(one.slots) == one.answer.count("{"), one
        assert max((index for index, _ in one.slots), default=0) < counts[one.image], one
