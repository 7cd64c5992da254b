"""From a folder of safetensors weights to a quantized GGUF file that llama.cpp can serve."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 type)
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from burnish.state.errors import InputError

FOUR_BITS_FROM = 10**9
"""Parameters. A smaller model loses too much at four bits, and is quick enough at eight."""
_BLOCK = 32
_PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
_USE_GGUF = "Name a GGUF file of this model instead, as local:owner/repository/file.gguf."


class Blueprint(NamedTuple):
    """All that is known of a model before its weights arrive."""

    config: dict[str, Any]
    tokenizer: dict[str, Any]
    pre_tokenizer: str


def read_blueprint(folder: Path) -> Blueprint:
    """Refuse a model that the conversion would get wrong."""
    config = _read_json(folder / "config.json")
    config = config | (config.get("rope_parameters") or {})
    if (kind := config.get("model_type")) != "llama":
        raise InputError(f"Only Llama models can be converted, and this is {kind!r}. {_USE_GGUF}")
    if config.get("rope_scaling") or config.get("rope_type", "default") != "default":
        raise InputError(f"A model with scaled positions cannot be converted. {_USE_GGUF}")
    tokenizer = _read_json(folder / "tokenizer.json")
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
    if steps not in _PRE_TOKENIZERS:
        raise InputError(f"This model's tokenizer cannot be converted. {_USE_GGUF}")
    return Blueprint(config, tokenizer, _PRE_TOKENIZERS[steps])


def convert(folder: Path, output: Path) -> None:
    blueprint = read_blueprint(folder)
    writer = gguf.GGUFWriter(output, "llama")
    _add_shape(writer, blueprint.config)
    _add_tokenizer(writer, blueprint, folder)
    try:
        _add_weights(writer, blueprint.config, sorted(folder.glob("model*.safetensors")))
    except SafetensorError as error:
        raise InputError(f"The weights in {folder} are damaged ({error}). Delete them.") from None
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError, ValueError:
        raise InputError(f"The model has no readable {path.name}. {_USE_GGUF}") from None


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(config.get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, blueprint: Blueprint, folder: Path) -> None:
    # A model may have more embeddings than its tokenizer has tokens.
    tokens = {
        number: (f"[unused {number}]", gguf.TokenType.UNUSED)
        for number in range(blueprint.config["vocab_size"])
    }
    for text, number in blueprint.tokenizer["model"]["vocab"].items():
        tokens[number] = text, gguf.TokenType.NORMAL
    for added in blueprint.tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(blueprint.pre_tokenizer)
    writer.add_token_list([text for text, _ in tokens.values()])
    writer.add_token_types([kind for _, kind in tokens.values()])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], shards: list[Path]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    places, parameters = {}, 0
    for shard in shards:
        with safe_open(shard, framework="numpy") as tensors:
            for key in tensors.keys():  # noqa: SIM118  (not a dict)
                parameters += int(np.prod(tensors.get_slice(key).get_shape()))
                if not key.endswith("inv_freq"):
                    places[key] = shard
    if not places:
        raise InputError(f"The model has no safetensors weights. {_USE_GGUF}")

    def pack(key: str) -> tuple[str, NDArray[Any], Precision]:
        name = names.get_name(key, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise InputError(f"The weight {key!r} cannot be converted. {_USE_GGUF}")
        with safe_open(places[key], framework="numpy") as tensors:
            weight = tensors.get_tensor(key)
        if ".attn_q." in name or ".attn_k." in name:
            weight = _interleave_rotary_halves(weight, _head_size(config))
        if weight.ndim == 1 or weight.shape[1] % _BLOCK:
            return name, weight.astype(np.float32), Precision.F32
        if parameters < FOUR_BITS_FROM or not name.startswith("blk."):
            return name, _quantize(weight, Precision.Q8_0), Precision.Q8_0
        return name, _quantize(weight, Precision.Q4_0), Precision.Q4_0

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for name, weight, precision in pool.map(pack, places):
            writer.add_tensor(name, weight, raw_dtype=precision)


def _interleave_rotary_halves(weight: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Transformers stores each head's rotary pairs as two halves; GGUF stores them adjacent."""
    halves = weight.reshape(-1, 2, head_size // 2, *weight.shape[1:])
    return halves.swapaxes(1, 2).reshape(weight.shape)


def _quantize(weight: NDArray[Any], precision: Precision) -> NDArray[Any]:
    return gguf.quants.quantize(weight.astype(np.float32), precision)
