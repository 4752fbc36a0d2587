import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import featfw
from featfw.testing import check_descriptor
from helpers import drawings, noise

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def network(file, text, **saving):
    """Write a network that is given in ONNX's text form."""
    import onnx

    model = onnx.parser.parse_model('<ir_version: 9, opset_import: ["" : 17]> ' + text)
    for tensor in model.graph.initializer:  # Only raw data can be saved outside the file.
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name)
        )
    onnx.save(model, file, **saving)
    return file


def passing(file, element="float", shape="N,3,H,W"):
    """Write a network whose output is its input."""
    return network(
        file, f"g ({element}[{shape}] x) => ({element}[{shape}] y) {{ y = Identity(x) }}"
    )


def scaling(file, factor=2, **saving):
    text = f"g (float[1,3,4,4] x) => (float[1,48] y) <float[1] f = {{{factor}}}>"
    return network(file, text + "{ m = Mul(x, f) y = Flatten(m) }", **saving)


def described(pixels, file, **parameters):
    from featfw_plugins.descriptors.neural.onnx_file import OnnxFile

    return featfw.describe(pixels, OnnxFile(file=str(file), **parameters))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ("1,3,6,8", (2, 0, 1)),
        ("N,3,6,8", (2, 0, 1)),
        ("4,3,6,8", (2, 0, 1)),
        ("3,6,8", (2, 0, 1)),
        ("N,6,8,3", (0, 1, 2)),
    ],
)
def test_the_layout_and_size_come_from_the_file(shape, axes, tmp_path):
    pixels, file = noise(6, 8), passing(tmp_path / "n.onnx", shape=shape)
    expected = (pixels / 255 - MEAN) / STD
    found = described(pixels, file, pool="flatten")
    assert np.allclose(found, expected.transpose(axes).ravel(), atol=1e-5)
    assert np.allclose(described(pixels, file), expected.mean(axis=(0, 1)), atol=1e-5)


def test_size_and_normalisation_are_parameters(tmp_path):
    file, pixels = passing(tmp_path / "n.onnx"), noise(20, 30)
    spec = f"onnx:file={file}:size=5:mean=0.1/0.2/0.3:std=0.5:channels=bgr:pool=flatten"
    sized = np.asarray(Image.fromarray(pixels).resize((5, 5)))[..., ::-1]
    expected = ((sized / 255 - [0.1, 0.2, 0.3]) / 0.5).transpose(2, 0, 1).ravel()
    assert np.allclose(featfw.describe(pixels, spec), expected, atol=1e-5)
    assert len(described(pixels, file, pool="flatten")) == 3 * 224 * 224


def test_cropping_keeps_the_centre(tmp_path):
    pixels = np.pad(np.full((8, 12), 255, np.uint8), [(0, 0), (20, 20)])
    found = described(pixels, passing(tmp_path / "n.onnx"), size=8, fit="crop", mean=(0,), std=(1,))
    assert np.allclose(found, 1)


def test_bytes_and_grey_and_half_floats_are_fed_as_such(tmp_path):
    pixels = noise(6, 8)
    as_bytes = described(pixels, passing(tmp_path / "a.onnx", "uint8", "1,6,8,3"), pool="flatten")
    assert np.array_equal(as_bytes, pixels.ravel())
    file = passing(tmp_path / "b.onnx", "float16", "1,1,6,8")
    grey = described(pixels, file, pool="flatten", mean=(0,), std=(1,))
    assert np.allclose(grey, featfw.Image(pixels).grey.ravel() / 255, atol=1e-3)


def test_tokens_are_pooled_and_an_output_is_chosen_by_name(tmp_path):
    file = network(
        tmp_path / "n.onnx",
        """g (float[1,2,2,3] x) => (float[1,12] flat, float[1,4,3] tokens) <int64[3] s = {1,4,3}>
        { flat = Flatten(x) tokens = Reshape(x, s) }""",
    )
    pixels, plain = noise(2, 2), {"mean": (0,), "std": (1 / 255,)}
    assert np.allclose(described(pixels, file, **plain), pixels.ravel())
    assert np.allclose(described(pixels, file, output="tokens", **plain), pixels.mean(axis=(0, 1)))
    assert np.allclose(
        described(pixels, file, output="tokens", pool="first", **plain), pixels[0, 0]
    )
    with pytest.raises(featfw.UsageError, match="Choose from flat, tokens"):
        described(pixels, file, output="logits")


def test_it_keeps_the_laws(tmp_path):
    check_descriptor(f"onnx:file={scaling(tmp_path / 'n.onnx')}", examples=10)


def test_a_network_that_is_exported_from_pytorch_gives_its_values(transformers, tmp_path):
    import torch

    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 5, 3, 2), torch.nn.ReLU()).eval()
    pixels = np.asarray(Image.fromarray(drawings()[0]).resize((32, 32)))
    batch = torch.tensor((pixels / 255 - MEAN) / STD).float().permute(2, 0, 1)[None]
    with pytest.warns(DeprecationWarning):  # noqa: PT030 (its newer exporter needs more packages)
        torch.onnx.export(layers, (batch,), tmp_path / "n.onnx", dynamo=False)
    expected = layers(batch).mean(dim=(0, 2, 3)).detach().numpy()
    assert np.allclose(described(pixels, tmp_path / "n.onnx"), expected, atol=1e-5)


def test_what_is_no_image_network_is_refused_with_the_cause(cli, tmp_path):
    Path("empty.onnx").touch()
    Path("weights.pt").write_bytes(b"PK\3\4" + bytes(99))
    network("two.onnx", "g (float[1] a, float[1] b) => (float[1] y) { y = Add(a, b) }")
    causes = {
        "onnx": "as in onnx:file=",
        "onnx:file=missing.onnx": "there is no file",
        "onnx:file=empty.onnx": "is not an ONNX file",
        "onnx:file=weights.pt": "is not an ONNX file",
        "onnx:file=two.onnx": "takes a, b",
        f"onnx:file={passing('flat.onnx', shape='N,9')}": "which is no image",
        f"onnx:file={passing('bands.onnx', shape='1,7,9,9')}": "no 1 or 3 channels",
        f"onnx:file={scaling('fixed.onnx')}:size=9": "takes only 4×4 pixels",
        "onnx:file=fixed.onnx:mean=1/2": "one number or three",
        "onnx:file=fixed.onnx:mean=123.7/116.3/103.5": "from 0 to 1",
    }
    for spec, cause in causes.items():
        assert cause in cli("run", "--descriptors", spec).error, spec
    assert "The ONNX file." in cli("plugins", "show", "onnx").out


@pytest.fixture
def labels(cli, scenes):
    """Train the model `m` on the network in `old/`, and return what it predicts."""
    Path("old").mkdir()
    scaling("old/n.onnx", save_as_external_data=True, location="n.data", size_threshold=0)
    assert not cli("train", scenes, "--descriptors", "onnx:file=old/n.onnx", "--output", "m").code
    return cli("predict", scenes, "--model", "m").out


def test_a_model_is_told_where_its_network_now_is(cli, scenes, labels):
    Path("old").rename("new")
    assert (
        "old/n.onnx is gone. Say where those are with --weights"
        in cli("predict", scenes, "--model", "m").error
    )
    moved = "--model", "m", "--weights", "new/n.onnx"
    assert cli("predict", scenes, *moved, "--no-cache").out == labels
    assert cli("evaluate", scenes, *moved, "--json").json["accuracy"] > 0.8
    assert not cli("extract", scenes, *moved, "--output", "f.npz").code
    featfw.load("m", weights="new/n.onnx").save("again")
    assert cli("predict", scenes, "--model", "again").out == labels


def test_a_network_beside_the_model_is_found(cli, scenes, labels):
    shutil.move("m", Path("old").rename("new"))
    assert cli("predict", scenes, "--model", "new/m").out == labels


@pytest.mark.usefixtures("labels")
def test_other_weights_are_refused_also_in_a_file_beside_the_network(cli, scenes):
    other = scaling("other.onnx", factor=3)
    assert "other.onnx" in cli("predict", scenes, "--model", "m", "--weights", other).error
    assert "does not exist" in cli("predict", scenes, "--model", "m", "--weights", "no").error
    Path("old/n.data").write_bytes(np.float32(3).tobytes())
    assert "has other weights" in cli("predict", scenes, "--model", "m").error


def test_a_replaced_network_is_not_answered_from_the_cache(cli, scenes):
    features = []
    for factor in (2, 4):
        spec = f"onnx:file={scaling('n.onnx', factor)}"
        assert not cli("extract", scenes, "--descriptors", spec, "--output", "f.npz").code
        features.append(np.load("f.npz")["features"])
    assert np.array_equal(2 * features[0], features[1])


def test_no_output_replaces_the_network(cli, scenes):
    spec = f"onnx:file={scaling('net.bin')}"
    assert "the input" in cli("train", scenes, "--descriptors", spec, "--output", "net.bin").error


def reshaping(file, given, output):
    """Write a network whose output, of this shape, counts up from 0."""
    sizes = ",".join(map(str, output))
    text = f"""g (float[{given}] x) => (float[{sizes}] y)
        <float a = {{0}}, float b = {{{np.prod(output)}}}, float c = {{1}},
         int64[{len(output)}] s = {{{sizes}}}> {{ r = Range(a, b, c) y = Reshape(r, s) }}"""
    return network(file, text), np.arange(np.prod(output)).reshape(output)


@pytest.mark.parametrize(
    ("given", "output", "axis"),
    [
        ("1,3,64,64", (1, 64, 1), 1),
        ("1,3,64,64", (1, 1, 64), 2),
        ("1,3,48,96", (1, 64, 1, 1), 1),
        ("1,48,96,3", (1, 64, 6, 12), 1),
        ("1,3,48,96", (1, 6, 12, 64), 3),
        ("1,3,224,224", (1, 197, 256), 2),
        ("1,3,224,224", (1, 49, 1024), 2),
    ],
)
def test_places_are_pooled_and_channels_are_kept(tmp_path, given, output, axis):
    file, values = reshaping(tmp_path / "n.onnx", given, output)
    places = tuple(each for each in range(len(output)) if each != axis)
    assert np.allclose(described(noise(), file), values.mean(axis=places))


@pytest.mark.parametrize("output", [(1, 64, 49), (1, 256, 49), (1, 7, 7, 7), (1, 64, 7, 1)])
def test_channels_in_doubt_have_to_be_named(tmp_path, output):
    file, values = reshaping(tmp_path / "n.onnx", "1,3,224,224", output)
    with pytest.raises(featfw.UsageError, match="Add output_channels=first"):
        described(noise(), file)
    expected = values.reshape(output[1], -1).mean(axis=1)
    assert np.allclose(described(noise(), file, output_channels="first"), expected)


def test_a_model_without_output_channels_pools_as_it_was_trained(tmp_path):
    from featfw_plugins.descriptors.neural.onnx_file import OnnxFile

    file, values = reshaping(tmp_path / "n.onnx", "1,3,224,224", (1, 64, 49))
    stored = OnnxFile(**OnnxFile.migrate_arguments({"file": str(file)}))
    assert np.allclose(featfw.describe(noise(), stored), values[0].mean(axis=0))
