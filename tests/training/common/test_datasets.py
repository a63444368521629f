import json

import pytest

from tests.training.evaluation.scripted import write_dataset, write_screenspot
from training.common.datasets import load
from vga_common.errors import InputError


def turns(*values):
    return [{"from": ("human", "gpt")[i % 2], "value": value} for i, value in enumerate(values)]


def published(tmp_path, rows):
    (tmp_path / "rico").mkdir()
    (tmp_path / "rico/5.jpg").touch()
    (tmp_path / "file.json").write_text(json.dumps(rows, indent=1))
    return load(tmp_path / "file.json", images=tmp_path / "rico")


@pytest.mark.parametrize(
    ("row", "shape", "answers"),
    [
        ({"image": "5.jpg", "answers": [3, "three"]}, "screenqa", ("3", "three")),
        ({"image_id": 5, "ground_truth": ["3"]}, "screenqa", ("3",)),
        ({"image": "0000005.jpg", "answer": "Three."}, "gui-bench", ("Three.",)),
        ({"image": "5.jpg", "reference": "Three.", "answer": "other"}, "gui-bench", ("Three.",)),
    ],
)
def test_shapes_are_told_apart_by_content(tmp_path, row, shape, answers):
    data = published(tmp_path, [row | {"question": "How many?"}])
    assert (data.shape, data.rows[0].answers, data.rows[0].image.name) == (shape, answers, "5.jpg")
    assert not data.notes


def test_screenqas_long_files_say_that_the_score_is_not_official(tmp_path):
    ratings = [{"ui_elements": [{"text": "3"}, {"text": "kg"}]}, {"ui_elements": []}]
    data = published(tmp_path, [{"image_id": 5, "question": "?", "ground_truth": ratings}])
    assert data.rows[0].answers == ("3 kg", "<no answer>")
    assert "official" in data.notes[0]


def test_screenspots_box_is_a_corner_and_a_size_with_its_edges(tmp_path):
    write_screenspot(tmp_path, {"mobile": ["icon"]})
    file = tmp_path / "screenspot_mobile_v2.json"
    [row] = load(file).rows
    assert (row.kind, row.group, row.image.parent.name) == ("icon", "ios", "screenspotv2_image")
    inside = [row.boxes[0].contains(*point) for point in ((50, 600), (130, 640), (131, 640), (49, 600))]
    assert inside == [True, True, False, False]
    [fields] = json.loads(file.read_text())
    pro = {name.replace("data_type", "ui_type"): value for name, value in fields.items()}
    for other, message in ((fields | {"bbox": [0.1, 0.6, 0.2, 0.7]}, "in pixels"), (pro, "data_type")):
        file.write_text(json.dumps([other]))
        with pytest.raises(InputError, match=f"item 1: .*{message}"):
            load(file)


def test_each_llava_turn_is_a_row_with_its_history(tmp_path):
    talk = {"image": "task/0000005.jpg", "conversations": turns("<image>\nA?", "a", "B?", "b")}
    data = published(tmp_path, [{"conversations": turns("Hi", "Hello")}, talk])
    assert [(r.question, r.history) for r in data.rows] == [("A?", ()), ("B?", (("A?", "a"),))]
    assert data.notes == ("Samples left out because they have no image: 1.",)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"boxes": [[0.1, 0.2, 0.5, 0.6]]}, "in pixels"),
        ({"boxes": [[500, 900, 80, 40]]}, "x1 < x2"),
        ({"boxes": [1, 2, 30, 40]}, "boxes.0"),
        ({"boxes": [], "kind": "icon"}, "only those"),
        ({"boxes": [], "question": " "}, "question"),
        ({"boxes": [], "image": "gone.png"}, "gone.png"),
        ({"boxes": [], "hierarchy": "gone.xml"}, "gone.xml"),
        ({"answers": ["x"]}, "boxes: Field required"),
    ],
)
def test_a_bad_row_is_named_before_any_work(tmp_path, row, message):
    path = write_dataset(tmp_path, [{"question": "q", "boxes": []}, {"question": "q"} | row])
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        load(path)


def test_an_unknown_shape_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a known dataset"):
        load(write_dataset(tmp_path, [{"label": "x"}]))


def test_the_digest_follows_what_is_asked_and_not_how_it_is_saved(tmp_path):
    (tmp_path / "dump.xml").write_text("<hierarchy/>")
    rows = [{"question": "q", "answers": ["a"], "hierarchy": "dump.xml"}] * 2
    path = write_dataset(tmp_path, rows)
    (tmp_path / "copy").write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    digests = [load(path).digest, load(path, limit=1).digest, load(path, hierarchies=False).digest]
    assert load(tmp_path / "copy").digest == digests[0]
    (tmp_path / "order.png").write_text("another screen")
    assert len({*digests, load(path).digest}) == 4


def test_the_digest_leaves_out_a_group_and_takes_in_what_is_extracted(tmp_path):
    def digest(row):
        return load(write_dataset(tmp_path, [row])).digest

    statement, listed = {"statement": "s", "true": True}, {"schema": {"type": "array"}, "data": ["a"]}
    assert digest(statement) == digest(statement | {"group": "ios"})
    assert len({digest(listed | change) for change in ({}, {"data": []}, {"schema": {}})}) == 3
