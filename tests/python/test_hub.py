"""The hub is a stand-in here. It writes Hugging Face's cache as the real library does."""

import json
from types import SimpleNamespace

import huggingface_hub
import pytest

import spillcast

CONFIG = {"model_type": "llama", "hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 4}
CONFIG |= {"num_hidden_layers": 2, "vocab_size": 1024, "max_position_embeddings": 2048}


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    files = []

    def download(repository, name):
        if repository != "acme/tiny":
            raise OSError("401: the repository is gated\nmore")
        files.append(name)
        snapshot = tmp_path / "models--acme--tiny" / "snapshots" / "a"
        snapshot.mkdir(parents=True, exist_ok=True)
        (snapshot / name).write_text(json.dumps(CONFIG))

    sizes = {
        "t-Q8_0-00001-of-00002.gguf": 1_000_000,
        "t-Q8_0-00002-of-00002.gguf": 900_000,
        "mmproj-Q8_0.gguf": 5,
    }
    siblings = [SimpleNamespace(rfilename=name, size=size) for name, size in sizes.items()]
    info = SimpleNamespace(siblings=siblings, card_data={"base_model": ["acme/tiny"]})
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *_, **__: info)
    return files


def test_an_id_fetches_only_the_configuration(fetched):
    assert spillcast.predict(model="acme/tiny", gpu="t4")["subject"].startswith("tiny ")
    assert fetched == ["config.json"]


def test_a_gguf_repository_is_its_base_model_at_its_own_size(fetched):
    answer = spillcast.predict(model="other/tiny-GGUF:Q8_0", gpu="t4")
    assert answer["subject"].startswith("tiny (q8_0)")
    assert answer["memory"]["gpu"]["parts"]["weights"] == pytest.approx(1_900_000, rel=0.01)
    assert fetched == ["config.json"]


def test_the_catalogue_answers_where_the_hub_does_not(fetched):
    with pytest.warns(spillcast.SpillcastWarning, match="gated$"):
        assert spillcast.predict(model="meta-llama/Llama-3.1-8B", gpu="rtx-4090")["fits"]
    with pytest.warns(spillcast.SpillcastWarning), pytest.raises(spillcast.BadInput, match="unknown model"):
        spillcast.predict(model="acme/absent", gpu="t4")
