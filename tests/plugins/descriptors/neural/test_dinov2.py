import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import featfw
from featfw_plugins.descriptors.neural import dinov2
from helpers import create, drawings


@pytest.fixture
def weights():
    pytest.importorskip("torch", reason="the deep extra is not installed")
    return dinov2._locate("")


def test_without_the_extra_it_prints_the_install_command(cli, monkeypatch):
    monkeypatch.setattr(dinov2, "find_spec", lambda _: None)
    assert 'pip install --prefer-binary ".[deep]"' in cli("run", "--preset", "deep").error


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


@pytest.mark.usefixtures("weights")
def test_the_pinned_revision_is_used_when_the_main_branch_has_moved(tmp_path, monkeypatch):
    repository = tmp_path / "models--facebook--dinov2-small"
    pinned, newer = "ed25f3a31f01632728cabb09d1542f84ab7b0056", "f" * 40
    for revision in (pinned, newer):
        (repository / "snapshots" / revision).mkdir(parents=True)
        for name in ("config.json", "model.safetensors"):
            (repository / "snapshots" / revision / name).touch()
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(newer)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert dinov2._locate.__wrapped__("") == repository / "snapshots" / pinned


@pytest.mark.usefixtures("weights")
def test_pytorch_keeps_its_threads_outside_the_network():
    import torch

    def in_a_new_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.get_num_threads).result()

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        featfw.Extractor("dinov2", n_jobs=2).transform(drawings(1))
        assert (torch.get_num_threads(), in_a_new_thread()) == (3, 3)
        with dinov2._one_torch_thread():
            assert (torch.get_num_threads(), in_a_new_thread()) == (1, 3)
    finally:
        torch.set_num_threads(before)
