import shutil

import numpy as np
import pytest
from PIL import Image

import featfw
from featfw_plugins.descriptors import dinov2
from helpers import create, drawings


@pytest.fixture
def weights():
    pytest.importorskip("torch", reason="the deep extra is not installed")
    return dinov2._locate("")


def test_without_the_extra_it_prints_the_install_command(cli, monkeypatch):
    monkeypatch.setattr(dinov2, "find_spec", lambda _: None)
    assert 'pip install ".[deep]"' in cli("run", "--preset", "deep").error


def test_the_values_are_the_unmodified_networks_tokens(weights):
    import torch
    from transformers import Dinov2Model

    pixels = np.asarray(Image.fromarray(drawings()[0]).resize((224, 224)))
    normalised = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    batch = torch.tensor(normalised, dtype=torch.float32).permute(2, 0, 1)[None]
    tokens = Dinov2Model.from_pretrained(weights)(batch).last_hidden_state[0].detach().numpy()
    expected = np.concatenate([tokens[0], tokens[1:].mean(axis=0)])
    assert np.allclose(featfw.describe(pixels, "dinov2"), expected, atol=1e-3)


def test_a_model_fuses_it_and_is_tied_to_its_weights(weights, own_scenes, tmp_path, cli):
    folder = tmp_path / "copy"
    folder.mkdir()
    for name in ("config.json", "model.safetensors"):
        shutil.copy(weights / name, folder)
    spec = f"dinov2:folder={folder}"
    assert (
        create(featfw.Descriptor, spec).identity() == create(featfw.Descriptor, "dinov2").identity()
    )
    assert not cli("train", own_scenes, "--descriptors", f"ehd,{spec}", "--output", "m").code
    assert "/indoor/000.jpg,indoor," in cli("predict", own_scenes, "--model", "m").out
    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(bytes(4))
    assert "other weights" in cli("predict", own_scenes, "--model", "m").error


@pytest.mark.usefixtures("weights")
def test_a_folder_without_safetensors_is_refused(tmp_path):
    for name in ("config.json", "pytorch_model.bin"):
        (tmp_path / name).touch()
    with pytest.raises(featfw.UsageError, match=r"has no model\.safetensors"):
        featfw.describe(drawings()[0], f"dinov2:folder={tmp_path}")
