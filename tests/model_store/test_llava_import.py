import base64
import io
import json
import shutil

import httpx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load, load_file, save_file
from transformers import AutoProcessor, LlavaNextForConditionalGeneration

from loadtest.harness.servers import vllm
from model_store.formats.checkpoint import read_checkpoint
from model_store.formats.llava_tokenizer import load_tokenizer
from model_store.resolve import resolve
from model_store.store import Store
from screens.prompt.families import load_family
from screens.prompt.template import ChatTemplate, Conversation, Message
from tests.model_store.original_llava import QUESTION, VOCABULARY, log_probabilities, write_original
from tests.model_store.support import contents, edit_json
from vga_common.errors import InputError


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_original(tmp_path_factory.mktemp("llava"))


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "copy")


def imported(store, folder):
    return resolve(store.add(folder, "vga").reference, store.url).folder


def converted(folder):
    return {source.path: b"".join(source.read()) for source in read_checkpoint(folder).sources}


def edit_tensors(folder, edit):
    weight_map = {}
    for shard in folder.glob("*.safetensors"):
        save_file(tensors := edit(load(shard.read_bytes())), shard)
        weight_map |= dict.fromkeys(tensors, shard.name)
    edit_json(folder / "model.safetensors.index.json", weight_map=weight_map)


def test_transformers_gives_the_source_models_inputs_and_log_probabilities(store, original):
    folder = imported(store, original.folder)
    assert contents(folder) == converted(original.folder)  # so any store hands vLLM the same bytes
    model, loading = LlavaNextForConditionalGeneration.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values())
    processor = AutoProcessor.from_pretrained(folder)
    turn = {"role": "user", "content": [{"type": "text", "text": QUESTION}, {"type": "image"}]}
    inputs = processor(images=original.image, text=processor.apply_chat_template([turn]), return_tensors="pt")
    expected = original.inputs()
    assert inputs.input_ids.tolist() == expected["input_ids"].tolist()
    torch.testing.assert_close(log_probabilities(model, inputs), log_probabilities(original.model, expected))


@pytest.mark.vllm
def test_vllm_gives_the_source_models_log_probabilities(original, tmp_path, monkeypatch):
    folder = imported(Store(str(tmp_path / "store")), original.folder)
    monkeypatch.undo()  # vLLM is installed in the real cache folder
    original.image.save(png := io.BytesIO(), "PNG")
    image = {"url": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()}
    content = [{"type": "image_url", "image_url": image}, {"type": "text", "text": QUESTION}]
    request = {"messages": [{"role": "user", "content": content}], "max_tokens": 4, "temperature": 0}
    request |= {"logprobs": True, "top_logprobs": 20, "return_tokens_as_token_ids": True, "ignore_eos": True}
    # vLLM's chat leaves the opening token to the template, and LLaVA-NeXT's leave it to the tokenizer.
    request |= {"add_special_tokens": True, "return_token_ids": True}
    with vllm(folder, "--dtype", "float32", "--enforce-eager") as url:
        response = httpx.post(f"{url}/v1/chat/completions", json=request, timeout=600, trust_env=False)
    assert response.is_success, response.text
    inputs, [choice] = original.inputs(), response.json()["choices"]
    assert response.json()["prompt_token_ids"] == inputs["input_ids"][0].tolist()
    inputs["input_ids"] = torch.cat([inputs["input_ids"], torch.tensor([choice["token_ids"][:-1]])], dim=1)
    expected = log_probabilities(original.model, inputs)[-4:]
    errors = [
        abs(top["logprob"] - row[int(top["token"].removeprefix("token_id:"))].item())
        for step, row in zip(choice["logprobs"]["content"], expected, strict=True)
        for top in step["top_logprobs"]
    ]
    print(f"largest of {len(errors)} differences: {max(errors):.2g}")
    assert len(errors) == 80
    assert max(errors) < 1e-4


def test_the_gateway_builds_llavas_conversation(original, tmp_path):
    folder = imported(Store(str(tmp_path / "store")), original.folder)
    turns = [Message("user", ("one",)), Message("assistant", ("seen",)), Message("user", ("the rest",))]
    first, second = original.pieces.encode(["[INST] one [/INST] seen ", "[INST] the rest [/INST]"])
    template = ChatTemplate(folder, load_family(folder))
    assert template.encode(template.render(Conversation(turns)), ()) == [1, *first, 2, *second]


def test_the_tokenizer_agrees_with_sentencepiece(original):
    tokenizer = load_tokenizer(original.folder)

    @settings(derandomize=True, deadline=None)
    @given(st.text("the scrn?\n[]é日😀", min_size=1))
    def agrees(text):
        assert (ids := tokenizer.encode(text).ids) == [1, *original.pieces.encode(text)]
        assert tokenizer.decode(ids) == text

    agrees()


def test_a_saved_fast_tokenizer_gives_the_same_files(original, copy):
    load_tokenizer(copy).save(str(copy / "tokenizer.json"))
    (copy / "tokenizer.model").unlink()
    assert converted(copy) == converted(original.folder)


def test_mistral_saved_as_llava_llama_gives_the_same_files(original, copy):
    edit_json(copy / "config.json", model_type="llava_llama", architectures=["LlavaLlamaForCausalLM"])
    assert converted(copy) == converted(original.folder)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_embeddings_grow_by_their_mean(copy, dtype):
    edit_tensors(copy, lambda tensors: {name: tensor.to(dtype) for name, tensor in tensors.items()})
    shards = [load(data) for name, data in converted(copy).items() if name.endswith(".safetensors")]
    [head] = [tensor for shard in shards for name, tensor in shard.items() if "lm_head" in name]
    assert (head.dtype, len(head)) == (dtype, VOCABULARY + 1)
    assert torch.equal(head[-1], head[:-1].double().mean(0).to(dtype))


def test_settings_that_tensors_do_not_show_carry_over(copy):
    (copy / "clip").mkdir()
    (copy / "clip" / "config.json").write_text('{"vision_config": {"num_attention_heads": 4}}')
    edit_json(copy / "config.json", mm_vision_tower="clip", rope_theta=1e6, image_grid_pinpoints=[[336, 672]])
    config = json.loads(converted(copy)["config.json"])
    assert config["vision_config"]["num_attention_heads"] == 4
    assert config["image_grid_pinpoints"] == [[672, 336]]
    assert (
        LlavaNextForConditionalGeneration.config_class(**config).text_config.rope_parameters["rope_theta"]
        == 1e6
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: edit_json(f / "config.json", image_aspect_ratio="pad"), "image_aspect_ratio='pad'"),
        (lambda f: edit_json(f / "config.json", image_grid_pinpoints="2x2"), "image_grid_pinpoints"),
        (lambda f: edit_json(f / "config.json", num_hidden_layers=32), "num_hidden_layers 32"),
        (lambda f: (f / "tokenizer.model").unlink(), "neither tokenizer.json nor"),
        (lambda f: (f / "tokenizer.model").write_text("noise"), "cannot be read"),
        (
            lambda f: edit_tensors(f, lambda ts: {n: t for n, t in ts.items() if "vision" not in n}),
            "vision_tower",
        ),
        (lambda f: edit_tensors(f, lambda ts: ts | {"model.resampler": torch.ones(1)}), "model.resampler"),
    ],
)
def test_what_would_convert_wrongly_is_refused(copy, spoil, message):
    spoil(copy)
    with pytest.raises(InputError, match=message):
        read_checkpoint(copy)


def test_a_transformers_5_save_gets_the_names_that_vllm_loads(original, tmp_path):
    reference = original.folder.with_name("reference")
    saved = shutil.copytree(reference, tmp_path / "saved")
    model = LlavaNextForConditionalGeneration(original.model.config)
    model.save_pretrained(saved)
    stored = load(converted(saved)["model.safetensors"])
    assert stored.keys() == load_file(reference / "model.safetensors").keys()
    name = "embeddings.class_embedding"
    assert torch.equal(
        stored[f"vision_tower.vision_model.{name}"], model.model.vision_tower.get_parameter(name)
    )
