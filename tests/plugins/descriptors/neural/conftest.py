import pytest

from helpers import has_deep_extra, oracle


@pytest.fixture(autouse=True)
def _deep_extra():
    if not has_deep_extra:
        pytest.skip("the deep extra is not installed")


@pytest.fixture(scope="session")
def transformers():
    """The library whose networks are the reference."""
    oracle("torch")
    return oracle("transformers")


@pytest.fixture(scope="session")
def tiny_dinov2(transformers, tmp_path_factory):
    """A folder with a small network of DINOv2's design, in which every weight is random."""
    import torch

    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=30, num_hidden_layers=2, num_attention_heads=2, patch_size=14, image_size=70
    )
    network, folder = transformers.Dinov2Model(config), tmp_path_factory.mktemp("dinov2")
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    network.save_pretrained(folder)
    return folder
