"""The tokens, the pixels and the loss, against transformers and against serving."""

import pytest
import torch
from transformers import AutoProcessor

from app.engines.local.model import LocalModel
from app.model import ServedModel
from model_store.resolve import resolve
from screens.prompt.prompter import Turn, instruction
from screens.prompt.views import View
from training.common.cache import Cache
from training.fac.batches.encoding import Encoder
from training.fac.batches.packing import pack
from training.fac.batches.plan import load_picture
from training.fac.batches.samples import Example
from training.fac.model.language_model import load_network, prepare, token_losses
from vga_common.errors import InputError

CONVERSATIONS = [
    [("What is the total?", "$24.50"), ("And the fee?", "It is $2.50.")],
    [("What is the title?", "Your order")],
]


@pytest.fixture(params=["tiny", "tiny_smol"])
def model(request):
    return request.getfixturevalue(request.param)


def shown(job, single):
    return load_picture(
        job.folder / "order.png", job.set(one_view_share=int(single)).config, Cache(job.folder / "cache")
    )


def test_only_answers_and_their_ends_are_learnt(model, job):
    encoder = Encoder(model)
    ids, answers = encoder.encode(Example("", None, CONVERSATIONS[0]), shown(job, single=True)[0])
    tokenizer = AutoProcessor.from_pretrained(model).tokenizer
    end = tokenizer.decode(list(encoder.ends))
    assert tokenizer.decode(ids[answers]) == f" $24.50{end} It is $2.50.{end}"
    assert "Text on the screen" in tokenizer.decode(ids[: answers[0]])


def test_an_end_token_inside_an_answer_stays_text(tiny):
    encoder = Encoder(tiny)
    ids, answers = encoder.encode(Example("", None, [("Which tag?", "</s> it is")]), None)
    assert encoder.prompter.template.decode(ids[answers].tolist()).endswith("s> it is")


def test_a_template_that_never_ends_an_answer_is_refused(tiny):
    encoder = Encoder(tiny)
    encoder.ends = {0}
    with pytest.raises(InputError, match="would not learn to stop"):
        encoder.encode(Example("", None, CONVERSATIONS[1]), None)


@pytest.mark.parametrize("single", [True, False])
def test_training_sees_what_serving_sees(model, job, single):
    encoder, (picture, image) = Encoder(model), shown(job, single)
    ids, answers = encoder.encode(Example("", None, CONVERSATIONS[1], task="answer"), picture)
    question = instruction(encoder.prompter.family, "answer", CONVERSATIONS[1][0][0])
    served = encoder.prompter.build([Turn("user", (picture,)), Turn("user", (question,))], 4096)
    assert ids[: answers[0]].tolist() == served.token_ids

    wanted = LocalModel(ServedModel(resolve(str(model)), encoder.prompter))._image_features(
        served.views[0], ""
    )
    tower, trainable = prepare(
        load_network(model, wanted.dtype), model, job.config, "cpu", job.folder / "new"
    )
    tokens = torch.as_tensor(ids).long()
    for cached in (False, True):
        fetched = tower.fetch(image)
        assert fetched.cached == cached
        features = trainable.embed(tokens, tower.encode(fetched))[
            tokens == trainable.network.config.image_token_id
        ]
        torch.testing.assert_close(features, wanted.cpu())


def test_a_pack_has_the_loss_and_gradients_of_its_samples_in_transformers(model, job):
    encoder, (picture, image) = Encoder(model), shown(job, single=False)
    samples = [encoder.encode(Example("", None, exchanges), picture) for exchanges in CONVERSATIONS]
    reference, processor = load_network(model, "float32"), AutoProcessor.from_pretrained(model, backend="pil")
    wanted = []
    for exchanges, (ids, answers) in zip(CONVERSATIONS, samples, strict=True):
        messages = [
            {"role": role, "content": [{"type": "text", "text": text}]}
            for exchange in exchanges
            for role, text in zip(("user", "assistant"), exchange, strict=True)
        ]
        messages[0]["content"].insert(0, {"type": "image"})
        view = View(picture.screen.shot, encoder.prompter.family, single=False)
        inputs = processor(
            text=processor.apply_chat_template(messages), images=[view.image()], return_tensors="pt"
        )
        assert inputs.input_ids[0, : len(ids)].tolist() == ids.tolist()
        labels = torch.full_like(inputs.input_ids, -100)
        labels[0, answers] = inputs.input_ids[0, answers]
        loss = reference(**inputs, labels=labels).loss
        (loss * len(answers)).backward()
        wanted.append(loss.item())

    config = job.set(recompute_above=len(samples[0].ids) * 3 // 4).config  # the upper layer of two
    tower, trainable = prepare(load_network(model, "float32"), model, config, "cpu", job.folder / "cache")
    packed = pack(image, samples)
    losses = token_losses(trainable(packed, tower.encode(tower.fetch(image))), packed)
    assert [part.mean().item() for part in losses.split(packed.lengths)] == pytest.approx(wanted, rel=1e-4)
    losses.sum().backward()
    for name, weight in trainable.trainable_weights().items():
        torch.testing.assert_close(weight.grad, reference.get_parameter(name).grad, rtol=1e-2, atol=1e-3)
