# /// script
# dependencies = ["gguf==0.19.0", "huggingface_hub", "ml_dtypes==0.7.0", "safetensors==0.8.0"]
# ///
"""Writes SmolLM2-135M-Instruct to the GGUF file that is named, for llama.cpp."""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches numpy bfloat16
import numpy
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"

config, tokenizer = (
    json.loads(Path(hf_hub_download(REPOSITORY, name)).read_bytes()) for name in ("config.json", "tokenizer.json")
)
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

file = gguf.GGUFWriter(sys.argv[1], "llama")
file.add_context_length(config["max_position_embeddings"])
file.add_embedding_length(config["hidden_size"])
file.add_feed_forward_length(config["intermediate_size"])
file.add_block_count(config["num_hidden_layers"])
file.add_head_count(heads["q_proj"])
file.add_head_count_kv(heads["k_proj"])
file.add_rope_freq_base(config["rope_theta"])
file.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
file.add_tokenizer_model("gpt2")
file.add_tokenizer_pre("smollm")
file.add_token_list(tokens)
file.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
file.add_token_merges(tokenizer["model"]["merges"])
file.add_bos_token_id(config["bos_token_id"])
file.add_eos_token_id(config["eos_token_id"])
file.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, stored in load_file(hf_hub_download(REPOSITORY, "model.safetensors")).items():
    weights = stored.astype(numpy.float32)
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp rotates neighbouring rows of a head, where the original rotates its two halves.
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    kind = gguf.GGMLQuantizationType.F32 if weights.ndim == 1 else gguf.GGMLQuantizationType.Q8_0
    file.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(weights, kind), raw_dtype=kind)

file.write_header_to_file()
file.write_kv_data_to_file()
file.write_tensors_to_file()
file.close()
