from collections import Counter

from tests.training.evaluation.scripted import write_dataset
from training.common.datasets import load
from training.evaluation.statements import derive, write

TARGETS = [
    {"question": "Tap Place order", "boxes": [[0, 0, 9, 9]]},
    {"question": "Tap the third row", "boxes": [[0, 0, 9, 9]], "kind": "referent"},
    {"question": "where is the camera icon?", "boxes": []},
    {"question": "Press Sign in", "boxes": []},
]
QUESTIONS = [
    {"question": "What is the total?", "answers": ["24.50 dollars", "$24.50"]},
    {"question": "What's the delivery fee?", "answers": ["$2.50"]},
    {"question": "How many items are there?", "answers": ["three", "3"]},
    {"question": 'What is the status of "Include cutlery"?', "answers": ["enabled"]},
    {"question": "What is the tip?", "answers": ["$1.00", "<no answer>"]},
]


def derived(tmp_path, seed):
    grounding, screenqa = (load(write_dataset(tmp_path, rows)).rows for rows in (TARGETS, QUESTIONS))
    return derive(grounding, screenqa, seed)


def test_statements_are_balanced_and_labelled_rightly(tmp_path):
    for seed in range(10):
        statements = derived(tmp_path, seed)
        assert Counter(s.kind for s in statements if s.true) == {"presence": 1, "number": 3, "state": 1}
        assert Counter(s.kind for s in statements if not s.true) == {"presence": 1, "number": 3, "state": 1}
        truth = {s.text: s.true for s in statements}
        assert truth["The total is $24.50."] and not truth["The total is $2.50."]
        assert truth["The number of items is 3."] and not truth['"Include cutlery" is turned off.']
        for s in statements:
            if s.kind == "presence":
                assert s.true == (("Place order" in s.text) != ("not " in s.text))


def test_the_file_is_seeded_and_loads_from_elsewhere(tmp_path):
    statements = derived(tmp_path, 1)
    assert statements == derived(tmp_path, 1) != derived(tmp_path, 2)
    write(statements, tmp_path / "deep/out.jsonl")
    data = load(tmp_path / "deep/out.jsonl")
    assert [(row.question, row.true) for row in data.rows] == [(s.text, s.true) for s in statements]
