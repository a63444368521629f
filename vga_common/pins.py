"""The Hugging Face models that this project names, each held to one commit.

Our weights patch these models' tensors by name, and our measurements describe these very files.
"""

ENCODER = "ibm-granite/granite-embedding-107m-multilingual"
SMOLVLM = "HuggingFaceTB/SmolVLM-500M-Instruct"
LLAVA = "llava-hf/llava-v1.6-mistral-7b-hf"
QWEN3_VL = "Qwen/Qwen3-VL-8B-Instruct"
DETECTOR_BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
"""Training starts the screen detector from this ImageNet model."""

PINS = {
    DETECTOR_BACKBONE: "331fb803779522b685cf942e15f914fb6741c1eb",
    ENCODER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    SMOLVLM: "753c1752602b5e739af7a7fa6947a635051897a3",
    LLAVA: "2424fdd47412fccc66d91719126b420e9fbd7065",
    QWEN3_VL: "0c351dd01ed87e9c1b53cbc748cba10e6187ff3b",
}


def pinned_file(model: str, name: str) -> str:
    """The path of one of a pinned model's files. If it is cached, no request is made."""
    from huggingface_hub import hf_hub_download

    return hf_hub_download(model, name, revision=PINS[model])
