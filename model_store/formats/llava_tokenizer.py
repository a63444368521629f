"""The tokenizer of an original LLaVA checkpoint, as a tokenizer.json with an image token."""

from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, processors

from screens.prompt.families import IMAGE_TOKEN
from vga_common.errors import InputError

_SPACE = "\u2581"


def load_tokenizer(folder: Path) -> Tokenizer:
    """LLaVA's training script saves only SentencePiece's tokenizer.model, which the gateway cannot read."""
    fast, slow = folder / "tokenizer.json", folder / "tokenizer.model"
    if not fast.is_file() and not slow.is_file():
        raise InputError(f"{folder} has neither {fast.name} nor {slow.name}.")
    try:
        if fast.is_file():
            tokenizer = Tokenizer.from_str(fast.read_text(encoding="utf-8-sig"))
        else:
            tokenizer = _from_sentencepiece(SentencePieceProcessor(model_file=str(slow)))
    except Exception as error:  # tokenizers raises nothing narrower
        raise InputError(f"The tokenizer in {folder} cannot be read: {error}") from error
    tokenizer.add_special_tokens([AddedToken(IMAGE_TOKEN, special=True, normalized=False)])
    return tokenizer


def _from_sentencepiece(model: SentencePieceProcessor) -> Tokenizer:
    """For Mistral's kind of model: BPE with byte fallback, a leading space and no other normalising."""
    ids = range(model.get_piece_size())
    vocab: dict[str, int] = {model.id_to_piece(index): index for index in ids}
    special = [piece for piece, index in vocab.items() if model.is_control(index) or model.is_unknown(index)]
    # SentencePiece joins the two neighbours whose union scores best, so every split of a piece is a merge.
    merges = [
        (piece[:cut], piece[cut:])
        for piece in sorted(vocab, key=lambda piece: (-model.get_score(vocab[piece]), -len(piece)))
        if piece not in special and not model.is_byte(vocab[piece])
        for cut in range(len(piece) - 1, 0, -1)
        if piece[:cut] in vocab and piece[cut:] in vocab
    ]
    unknown, start = model.id_to_piece(model.unk_id()), model.id_to_piece(model.bos_id())
    tokenizer = Tokenizer(models.BPE(vocab, merges, unk_token=unknown, fuse_unk=True, byte_fallback=True))
    # The text on each side of an image gets its own leading space, as it does in LLaVA's training.
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend(_SPACE), normalizers.Replace(" ", _SPACE)]
    )
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace(_SPACE, " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", left=1)]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{start} $A", pair=f"{start} $A {start} $B", special_tokens=[(start, model.bos_id())]
    )
    tokenizer.add_special_tokens([AddedToken(piece, special=True, normalized=False) for piece in special])
    return tokenizer
