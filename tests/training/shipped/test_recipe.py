import json
from pathlib import Path

import pytest

from tests.training.fac.support import CONFIGS
from training.shipped import recipe
from training.shipped.labelled import fold


@pytest.mark.slow
def test_no_screen_of_fold_0_is_taught(tmp_path):
    names = [json.loads(line)["image"] for line in (CONFIGS.parent / "shipped/labels/part-0.jsonl").open()][
        :9
    ]
    (screens := tmp_path / "screens").mkdir()
    for name in names:
        (screens / name).write_bytes((CONFIGS / "smoke" / "order.png").read_bytes())
    recipe.write(screens, [], tmp_path / "out", count=4, fac_count=2, held=2)

    def folds(folder):
        files = [tmp_path / folder / f"{name}.json" for name in ("foundation", "advanced", "questions")]
        return {fold(Path(row["image"]).name, 3) for file in files for row in json.loads(file.read_text())}

    assert folds("out") <= {1, 2}
    assert folds("out/held-out") == {0}
    taught = json.loads((tmp_path / "out" / "questions.json").read_text())
    assert len({row["image"] for row in taught}) == 4
    assert {"no answer", "Yes", "No"} <= {row["conversations"][1]["value"] for row in taught}
