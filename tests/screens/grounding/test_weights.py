import json

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from screens.grounding import answers, logistic
from screens.grounding.locate import locator
from screens.grounding.logistic import WeightsError, log_odds


def swap(names):
    names[0], names[1] = names[1], names[0]


def rename(names):
    names[-1] = "renamed"


def changed(source, folder, change):
    with safe_open(source, "numpy") as file:
        metadata = file.metadata()
    change(features := json.loads(metadata["features"]))
    save_file(load_file(source), folder / source.name, metadata | {"features": json.dumps(features)})
    return folder / source.name


@pytest.mark.parametrize("change", [swap, rename, list.pop])
def test_the_span_scorer_refuses_other_features(tmp_path, change):
    with pytest.raises(WeightsError, match=r"reader\.safetensors does not fit this code: feature \d+ is"):
        answers.Reader(changed(answers.WEIGHTS, tmp_path, change))


@pytest.mark.parametrize(("head", "change"), [("scorer", swap), ("calibration", rename), ("task", swap)])
def test_the_locator_refuses_other_features(tmp_path, head, change):
    with pytest.raises(WeightsError, match=f"The {head} head in .* does not fit this code"):
        locator.Locator(changed(locator.WEIGHTS, tmp_path, lambda features: change(features[head])))


def test_every_input_of_the_shipped_scorers_has_a_name_of_its_own():
    with safe_open(answers.WEIGHTS, "numpy") as file:
        assert len(set(json.loads(file.metadata()["features"]))) == len(file.get_tensor("mean"))
    with safe_open(locator.WEIGHTS, "numpy") as file:
        names = json.loads(file.metadata()["features"])
        assert len(set(names["scorer"])) == len(file.get_tensor("scorer/mean"))
        assert len(set(names["calibration"])) == len(file.get_tensor("calibration/element"))


def test_a_logistic_scorer_refuses_an_unknown_or_a_missing_feature():
    with pytest.raises(WeightsError, match="'colour_met' in the code"):
        log_odds("claim", {"bias": 1, "colour_met": 1})
    fewer = {name: 1 for name in logistic.weights("model") if name != "agree"}
    with pytest.raises(WeightsError, match="'agree' in the weights"):
        log_odds("model", fewer, complete=True)
