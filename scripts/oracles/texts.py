"""Token ids from the tokenizers library, for small trained tokenizers of each kind and for real ones."""

import json
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as pre

TEXTS = [
    "",
    " ",
    "The capital of France is",
    "I'm sure they'LL say it's what we've DON'T'd, isn't it?!",
    "In 2024, 1234567 items cost $3.50 or \u00bd of \u0663\u0664\u0665 x\u00b2",
    "  two  spaces,\ttab\n\n\nlines \r\n \n end   ",
    "no\u00a0break\u3000wide \u2028line \u0085next \u180e vowel \u200b zero",
    "caf\u00e9 cafe\u0301 \u212b q\u0307\u0323 \u1112\u1161\u11ab Stra\u00dfe",
    "\u4f60\u597d\uff0c\u4e16\u754c \u043c\u0438\u0440 \u0928\u092e\u0938\u094d\u0924\u0947",
    "\U0001f600\U0001f600 \U0001f469\u200d\U0001f4bb \U0001f1eb\U0001f1f7!",
    'def f(x):\n    return {"a": x[0] ** 2}  # note\\n\n',
    "aaaaaaa abababab ======== zebra",
    "<|endoftext|>one <|im_start|>user\ntwo<|im_end|> <|im_ <|im_start|>+",
    "left \u3000<strip>\n right<strip><strip> th\u00e9 the\u0301 x",
]

WORDS_AND_NUMBERS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}%s| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def split_then_bytes(split: Any) -> Any:
    return pre.Sequence([split, pre.ByteLevel(add_prefix_space=False, use_regex=False)])


PRE_TOKENIZERS = {
    "gpt2": pre.ByteLevel(add_prefix_space=False),
    "opt": pre.ByteLevel(add_prefix_space=False),
    "smollm2": pre.Sequence([pre.Digits(individual_digits=True), pre.ByteLevel(add_prefix_space=False)]),
    "llama3": split_then_bytes(pre.Split(Regex(WORDS_AND_NUMBERS % "{1,3}"), "isolated")),
    "qwen2": split_then_bytes(pre.Split(Regex(WORDS_AND_NUMBERS % ""), "isolated")),
    "inverted": split_then_bytes(pre.Split(Regex(WORDS_AND_NUMBERS % "{1,3}"), "removed", invert=True)),
    "prefixed": pre.Sequence(
        [pre.Split(".", "isolated"), pre.Digits(), pre.ByteLevel(add_prefix_space=True)]
    ),
}


def train(kind: str) -> Any:
    """Trains on whole texts, so that merges cross every place where the pre-tokenizer must cut."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=480, initial_alphabet=pre.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator([*TEXTS, *["12345 2024 3.50 I'LL   \n\n"] * 3], trainer)
    document = json.loads(tokenizer.to_str())
    model = document["model"]
    if kind == "llama3":  # A word that no merge makes.
        model["ignore_merges"] = True
        model["vocab"]["\u0120zebra"] = len(model["vocab"])

    tokenizer = Tokenizer.from_str(json.dumps(document))
    tokenizer.pre_tokenizer = PRE_TOKENIZERS[kind]
    tokenizer.decoder = decoders.ByteLevel()
    if kind == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_start|>+", "<|im_end|>"])
    tokenizer.add_tokens([AddedToken("<strip>", lstrip=True, rstrip=True), AddedToken("th\u00e9")])
    ends = [(name, tokenizer.token_to_id(name)) for name in ("<|endoftext|>", "<|im_end|>")]
    start = processors.TemplateProcessing(single="<|endoftext|> $A", special_tokens=ends)
    if kind == "opt":
        tokenizer.post_processor = start
    elif kind == "llama3":
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), start])
    elif kind == "prefixed":
        tokenizer.post_processor = processors.TemplateProcessing(single="$A <|im_end|>", special_tokens=ends)
    return tokenizer


def ids_of_texts(file: Path) -> list[list[int]]:
    tokenizer = Tokenizer.from_file(str(file))
    return [tokenizer.encode(text).ids for text in TEXTS]


def train_all(folder: Path) -> dict[str, Any]:
    answers: dict[str, Any] = {"texts": TEXTS}
    for kind in PRE_TOKENIZERS:
        document = json.loads(train(kind).to_str())
        if kind in ("gpt2", "opt"):  # As older files have them.
            document["model"]["merges"] = [" ".join(pair) for pair in document["model"]["merges"]]
            del document["model"]["type"]
        file = folder / f"{kind}.json"
        file.write_text(
            json.dumps(document, ensure_ascii=kind == "opt", separators=(",", ":")) + "\n", "utf-8"
        )
        answers[kind] = ids_of_texts(file)
    return answers


def answer_real(folder: Path) -> dict[str, Any]:
    return {"texts": TEXTS, "ids": ids_of_texts(folder / "tokenizer.json")}
