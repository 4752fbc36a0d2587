import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import featfw
from featfw_plugins.descriptors.neural import runtime
from featfw_plugins.descriptors.neural.dinov2 import Dinov2
from helpers import create, drawings


@pytest.fixture
def published():
    return Dinov2().weights_folder()


def reference(transformers, folder, pixels, side):
    import torch

    sized = np.asarray(Image.fromarray(pixels).resize((side, side)))
    normalised = (sized / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    batch = torch.tensor(normalised, dtype=torch.float32).permute(2, 0, 1)[None]
    network = transformers.Dinov2Model.from_pretrained(folder)
    tokens = network(batch).last_hidden_state[0].detach().numpy()
    return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])


@pytest.mark.parametrize("side", [224, 98])
def test_the_values_are_the_tokens_of_transformers(transformers, published, side):
    expected = reference(transformers, published, drawings()[0], side)
    assert np.allclose(featfw.describe(drawings()[0], f"dinov2:size={side}"), expected, atol=1e-3)


@pytest.mark.parametrize("side", [14, 70, 126])
def test_so_are_those_of_another_network_of_its_design(transformers, tiny_dinov2, side):
    found = featfw.describe(drawings()[0], Dinov2(folder=str(tiny_dinov2), size=side))
    assert np.allclose(found, reference(transformers, tiny_dinov2, drawings()[0], side), atol=1e-4)


def test_int8_moves_a_vector_far_less_than_another_picture_does():
    exact, quick = (
        featfw.Extractor(f"dinov2:size=98:precision={precision}").transform(drawings(4))
        for precision in ("float32", "int8")
    )
    apart = np.linalg.norm(exact[:, None] - exact, axis=2) + np.diag([np.inf] * len(exact))
    assert 0 < np.linalg.norm(quick - exact, axis=1).max() < 0.3 * apart.min()


def test_values_depend_on_neither_the_other_images_nor_the_threads():
    (descriptor,), pictures = featfw.Pipeline.choose("deep").descriptors, drawings(3)
    alone = [featfw.describe(picture, descriptor) for picture in pictures]
    for jobs in (1, 3):
        extractor = featfw.Extractor(preset="deep", n_jobs=jobs, max_side=0)
        assert np.array_equal(extractor.transform(pictures[::-1])[::-1], alone)


def test_a_model_fuses_it_and_is_tied_to_its_weights(published, own_scenes, tmp_path, cli):
    folder = shutil.copytree(published, tmp_path / "copy")
    spec = f"dinov2:folder={folder}:size=98:precision=int8"
    assert create(featfw.Descriptor, spec).identity() == Dinov2().identity()
    assert not cli("train", own_scenes, "--descriptors", f"ehd,{spec}", "--output", "m").code
    assert "/indoor/000.jpg,indoor," in cli("predict", own_scenes, "--model", "m").out
    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(bytes(4))
    assert "other weights" in cli("predict", own_scenes, "--model", "m").error


def test_a_model_of_the_download_works_offline_from_a_folder(published, scenes, cli, monkeypatch):
    assert not cli("train", scenes, "--preset", "deep", "--output", "m").code
    expected = cli("predict", scenes, "--model", "m").out
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "empty")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE is set" in cli("predict", scenes, "--model", "m").error
    words = "predict", scenes, "--model", "m", "--weights", published, "--no-cache"
    assert cli(*words).out == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.safetensors", None, r"has no model\.safetensors"),
        ("model.safetensors", "version https://git-lfs", "is damaged or holds another network"),
        ("config.json", "<html>", "not JSON"),
        ("config.json", "{}", "is damaged or holds another network"),
    ],
)
def test_a_folder_that_is_no_copy_is_refused(tiny_dinov2, tmp_path, name, content, cause):
    folder = shutil.copytree(tiny_dinov2, tmp_path / "copy")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(featfw.UsageError, match=cause):
        featfw.describe(drawings()[0], Dinov2(folder=str(folder)))


def test_a_damaged_download_is_named(published, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    copy = shutil.copytree(published, tmp_path / published.relative_to(published.parents[2]))
    (copy / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(featfw.UsageError, match=r"model\.safetensors is damaged. Delete it"):
        featfw.describe(drawings()[0], "dinov2:size=28")


def test_a_size_must_be_whole_patches(cli):
    assert "such as 98 or 112" in cli("run", "--descriptors", "dinov2:size=100").error


@pytest.mark.parametrize("name", ["dinov2", "siglip", "onnx"])
def test_without_the_extra_one_line_gives_the_install_command(name, cli, monkeypatch):
    monkeypatch.setattr(runtime, "find_spec", lambda _: None)
    assert 'pip install --prefer-binary ".[deep]"' in cli("run", "--descriptors", name).error


def test_a_run_needs_no_pytorch_and_leaves_no_trace_of_telemetry(published, tmp_path):
    program = (
        "import sys, numpy, featfw; featfw.describe(numpy.zeros((9, 9), 'u1'), 'dinov2:size=14'); "
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    places = {"HOME": str(tmp_path), "HF_HUB_CACHE": str(published.parents[2])}
    # ONNX Runtime also keeps quiet where it sees a variable such as CI, so none is passed on.
    environment = {name: os.environ[name] for name in ("PATH", "FEATFW_CACHE_DIR")} | places
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in str(path).lower()]
