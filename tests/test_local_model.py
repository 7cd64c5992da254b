"""The embedded model, on the smallest real one and on a toy one in a hub cache of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import gguf
import httpx
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from burnish.models.convert import convert
from burnish.models.local import serve
from burnish.state.errors import InputError

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
WIDTH = 64
TOY_CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "num_hidden_layers": 1,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-5,
    "vocab_size": 288,
    "bos_token_id": 257,
    "eos_token_id": 257,
}


def post(server, content, key=None, **options):
    request = {"messages": [{"role": "user", "content": content}], "temperature": 0}
    return httpx.post(
        f"{server.url}/chat/completions",
        json=request | {"max_tokens": 1} | options,
        headers={"Authorization": f"Bearer {key or server.key}"},
        timeout=600,
    )


def write_toy(folder, splitter="ByteLevel", **config):
    """A one-layer model with random weights, in two shards."""
    folder.mkdir(parents=True, exist_ok=True)
    symbols = [*gguf.vocab.bytes_to_unicode().values(), "ab"]
    tokenizer = {
        "pre_tokenizer": {"type": splitter},
        "added_tokens": [{"id": 257, "content": "<|im_end|>", "special": True}],
        "model": {"vocab": {text: at for at, text in enumerate(symbols)}, "merges": ["a b"]},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps(TOY_CONFIG | config))
    square = ["self_attn.q_proj", "self_attn.o_proj", "mlp.up_proj", "mlp.down_proj"]
    layer = {
        **dict.fromkeys([*square, "mlp.gate_proj"], (WIDTH, WIDTH)),
        **dict.fromkeys(["self_attn.k_proj", "self_attn.v_proj"], (WIDTH // 2, WIDTH)),
        **dict.fromkeys(["input_layernorm", "post_attention_layernorm"], (WIDTH,)),
    }
    shards = [
        {f"model.layers.0.{name}": shape for name, shape in layer.items()},
        {"model.embed_tokens": (288, WIDTH), "model.norm": (WIDTH,)},
    ]
    rng = np.random.default_rng(0)
    for number, shapes in enumerate(shards, 1):
        weights = {f"{name}.weight": rng.normal(size=shape) for name, shape in shapes.items()}
        halved = {name: weight.astype(np.float16) for name, weight in weights.items()}
        save_file(halved, folder / f"model-0000{number}-of-00002.safetensors")
    return folder


@pytest.fixture(scope="module")
def smallest():
    return serve(SMALLEST)


@pytest.fixture
def toy_file(tmp_path):
    convert(write_toy(tmp_path / "toy"), tmp_path / "toy model.gguf")
    return tmp_path / "toy model.gguf"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An offline hub cache. Gives the folder that holds a repository's files."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))

    def snapshot(repository):
        home = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
        (home / "refs").mkdir(parents=True)
        (home / "refs/main").write_text("0" * 40)
        (home / "snapshots" / ("0" * 40)).mkdir(parents=True)
        return home / "snapshots" / ("0" * 40)

    return snapshot


def test_the_converted_model_knows_what_the_original_does(smallest):
    reply = post(smallest, "What is the capital of France?", max_tokens=10).json()
    assert "Paris" in reply["choices"][0]["message"]["content"]


def test_it_serves_on_loopback_behind_its_key_with_no_page(smallest):
    assert smallest.url.startswith("http://127.0.0.1:")
    assert post(smallest, "Hello", key="wrong").status_code == 401
    assert httpx.get(smallest.url.removesuffix("v1")).status_code != 200
    assert smallest.key not in repr(smallest)


def test_alternating_prompts_reuse_their_prefixes(smallest):
    prefixes = ["Say whether it is a fruit. " * 12, "Name its opposite, briefly. " * 12]
    for prefix in prefixes:
        post(smallest, prefix + "apple")
    for prefix in prefixes:
        timings = post(smallest, prefix + "stone").json()["timings"]
        assert timings["prompt_n"] < 10 < 80 < timings["cache_n"]


def test_threads_share_one_silent_server(toy_file, capfd):
    with ThreadPoolExecutor(4) as pool:
        (server,) = set(pool.map(serve, [str(toy_file)] * 4))
    assert post(server, "ab").json()["usage"]["completion_tokens"] == 1
    assert capfd.readouterr() == ("", "")


def test_a_prompt_past_the_models_own_context_is_refused(toy_file):
    error = post(serve(str(toy_file)), "x" * 600).json()["error"]
    assert (error["type"], error["n_ctx"]) == ("exceed_context_size_error", 512)


def test_a_repository_is_converted_once_and_then_needs_no_hub(hub, tmp_path):
    source = write_toy(hub("toy/converted"))
    command = [sys.executable, "-c", "from burnish.models.local import *; serve('toy/converted')"]
    rivals = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    assert sum("Converting" in each.communicate()[1] for each in rivals) == 1
    assert [each.returncode for each in rivals] == [0, 0]
    source.rename(tmp_path / "gone")
    assert post(serve("toy/converted"), "ab").is_success


def test_every_shard_of_a_split_gguf_file_is_fetched(hub, toy_file):
    toy_file.rename(hub("toy/split") / "toy-00001-of-00002.gguf")

    with pytest.raises(InputError, match="the hub did not serve it"):
        serve("toy/split/toy-00001-of-00002.gguf")


def test_a_gguf_file_in_a_repository_is_served(hub, toy_file):
    toy_file.rename(hub("toy/files") / "toy.gguf")
    assert post(serve("toy/files/toy.gguf"), "ab").is_success


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "gpt2"}, "Only Llama models"),
        ({"rope_scaling": {"rope_type": "llama3"}}, "scaled positions"),
        ({"splitter": "Metaspace"}, "tokenizer"),
    ],
)
def test_a_model_that_would_convert_wrongly_is_refused(hub, changes, cause):
    write_toy(hub("toy/other"), **changes)
    with pytest.raises(InputError, match=f"{cause}.*GGUF"):
        serve("toy/other")


def test_damaged_weights_leave_no_file_behind(hub, tmp_path):
    shard = next(write_toy(hub("toy/damaged")).glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        serve("toy/damaged")
    assert {path.suffix for path in (tmp_path / "assets").rglob("model*")} <= {".lock"}


@pytest.mark.parametrize("name", ["toy/absent", "toy/absent/x.gguf", "models/x.gguf", "llama", ""])
def test_a_model_that_is_not_there_gets_a_short_message(hub, name):
    with pytest.raises(InputError, match=f"'{name}'") as raised:
        serve(name)
    assert len(str(raised.value)) < 200


@pytest.mark.parametrize("kept", [0, 20, -1000])
def test_a_cut_off_file_gets_a_short_message(toy_file, kept):
    toy_file.write_bytes(toy_file.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"Cannot load .* as a GGUF model"):
        serve(str(toy_file))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(InputError, match=r"burnish\[local\]"):
        serve(SMALLEST)


HOST = """
import signal, sys
from burnish.models.local import serve
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print(serve(sys.argv[1]).url, flush=True)
    sys.stdin.read()
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize(
    ("ending", "status"), [(None, 0), (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_the_server_ends_with_its_host(toy_file, ending, status):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", HOST, toy_file]
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as host:
        url = host.stdout.readline().strip()
        assert httpx.get(f"{url}/health").is_success
        if ending:
            os.killpg(host.pid, ending)
        else:
            host.stdin.close()
        assert (host.wait(120), host.stderr.read()) == (status, "")
    with pytest.raises(httpx.TransportError):
        for _ in range(600):
            httpx.get(f"{url}/health")
            time.sleep(0.1)
