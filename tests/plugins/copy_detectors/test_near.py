"""Near copies are found, different pictures are not joined, and neither depends on accidents."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from PIL import Image as Pillow

import copy_pictures as pictures
from copy_pictures import EDITS, edited, photographed, scene
from featfw import connected_components
from featfw.images.decode import load_pixels
from featfw.images.image import Image
from featfw.support.kernels import bounds_checks
from featfw_plugins.copy_detectors.near.proposals import differing_bits
from featfw_plugins.copy_detectors.near.search import find_copies
from featfw_plugins.copy_detectors.near.sketch import QUICK, THOROUGH

both_settings = pytest.mark.parametrize(
    "settings", [QUICK, THOROUGH], ids=lambda settings: settings.name
)


def sketched(photos, settings):
    return np.array([settings.sketch(Image(load_pixels(photo, 256))) for photo in photos])


def groups_of(photos, settings):
    return find_copies(sketched(photos, settings), settings, jobs=1).groups


def copies_of(photo, count):
    names = list(EDITS)
    return [photographed(edited(photo, names[n % len(names)], n), n) for n in range(count)]


@cache
def scenes(count):
    return [scene(seed) for seed in range(count)]


@cache
def mixed_collection(settings):
    """Singles, a family of copies, a repeated sketch, flat pictures, a pan and a backdrop."""
    others = pictures.nearly_flat(3) + pictures.slow_pan(16, 24) + pictures.camera_trap(12)
    return sketched(scenes(10) + copies_of(scene(0), 11) + scenes(2) + others, settings)


class Memo:
    def __init__(self):
        self.alignments, self.stored = {}, []

    def get(self, pairs):
        return [self.alignments.get(tuple(pair)) for pair in pairs.tolist()]

    def put(self, pairs, alignments):
        self.stored += pairs.tolist()
        self.alignments.update(zip(map(tuple, pairs.tolist()), alignments, strict=True))


@pytest.mark.parametrize(
    ("settings", "edit"),
    [(THOROUGH, edit) for edit in EDITS]
    + [(QUICK, edit) for edit in EDITS if edit not in ("frame", "crop50", "repost")],
    ids=lambda value: getattr(value, "name", value),
)
def test_each_edit_joins_its_own_original(settings, edit):
    copies = [photographed(edited(photo, edit, n), n) for n, photo in enumerate(scenes(10))]
    assert groups_of(scenes(20) + copies, settings).tolist() == [*range(20), *range(10)]


@both_settings
def test_stretched_and_tilted_copies_are_found(settings):
    stretched = scene(1).resize((224, 224))
    tilted = scene(2).rotate(20, Pillow.Resampling.BICUBIC).crop((40, 30, 216, 162))
    assert groups_of([*scenes(5), stretched, tilted], settings)[5:].tolist() == [1, 2]


@both_settings
def test_a_link_has_the_transform_of_the_crop(settings):
    crop = scene(0).crop((32, 0, 256, 168)).transpose(Pillow.Transpose.FLIP_LEFT_RIGHT)
    copies = find_copies(sketched([scene(0), crop], settings), settings, jobs=1)
    expected = np.array([[-7 / 8, 0, 1], [0, 7 / 8, 0], [0, 0, 1]])
    if copies.pairs.tolist() == [[0, 1]]:
        expected = np.linalg.inv(expected)
    np.testing.assert_allclose(copies.transforms, [expected[:2]], atol=0.005)
    assert copies.scores[0] > 0.9


@both_settings
@pytest.mark.parametrize("count", [10, 30])
def test_all_copies_of_a_photo_are_in_its_group(settings, count):
    groups = groups_of(scenes(10) + copies_of(scene(3), count), settings)
    assert groups.tolist() == [*range(10), *[3] * count]


@both_settings
def test_copies_with_different_captions_are_not_taken_for_a_backdrop(settings):
    captioned = [edited(scene(0), "caption", seed) for seed in range(20)]
    assert not groups_of([scene(0), *captioned], settings).any()


@both_settings
def test_tight_cliques_of_copies_are_joined(settings):
    versions = [scene(0), edited(scene(0), "crop80"), edited(scene(0), "burst")]
    saved = [photographed(version, seed) for version in versions for seed in range(15)]
    assert not groups_of(saved, settings).any()


@pytest.mark.slow
def test_thousands_of_copies_form_one_group_with_few_alignments_each():
    photo, random = np.asarray(scene(0).resize((128, 96))), np.random.default_rng(0)
    cuts = random.integers(1, 13, (2000, 4))
    crops = [photo[top:-bottom, left:-right] for top, bottom, left, right in cuts]
    memo = Memo()
    assert not find_copies(sketched(crops, QUICK), QUICK, jobs=1, known=memo).groups.any()
    assert len(memo.stored) < 10 * len(crops)


@both_settings
@pytest.mark.parametrize(
    "draw",
    [
        pictures.camera_trap,
        pictures.products,
        pictures.watermarked,
        pictures.pages,
        pictures.screenshots,
    ],
)
@pytest.mark.slow
def test_a_shared_backdrop_hides_no_copies_and_makes_no_lump(settings, draw):
    photos = draw(30)
    edits = ["shrink", "tone", "mirror", "burst"]
    copies = [photographed(edited(photos[n], edit), 99) for n, edit in enumerate(edits)]
    groups = groups_of(photos + copies, settings)
    assert groups[30:].tolist() == groups[:4].tolist()
    # Two subjects in one spot may pass for a burst, and two side by side for a caption.
    assert len(set(groups)) >= (20 if draw is pictures.camera_trap else 30)


@both_settings
def test_bursts_of_a_fixed_camera_are_found_although_the_subject_moves(settings):
    backdrop = scene(900)
    frames = [
        pictures.with_subject(backdrop, seed, 32, shift) for seed in range(15) for shift in (0, 2)
    ]
    groups = groups_of(frames, settings)
    assert (groups[::2] == groups[1::2]).all()
    assert len(set(groups)) >= 13


@both_settings
def test_a_few_shots_of_one_scene_are_a_group(settings):
    assert not groups_of(pictures.camera_trap(4), settings).any()


@both_settings
def test_flat_pictures_are_never_copies(settings):
    flat = pictures.nearly_flat(30) + pictures.nearly_flat(30)[:10]
    assert len(set(groups_of(flat, settings))) == len(flat)


@both_settings
def test_a_watermark_on_empty_skies_makes_no_lump(settings):
    assert np.bincount(groups_of(pictures.watermarked_skies(30), settings)).max() <= 3


@both_settings
@pytest.mark.parametrize("draw", [pictures.slow_pan, pictures.time_lapse])
def test_a_chain_is_cut_into_stretches(settings, draw):
    groups = groups_of(draw(120)[::2], settings)
    assert np.bincount(groups).max() < len(groups) / 2
    assert (groups[1:] == groups[:-1]).mean() > 0.7


@both_settings
def test_groups_depend_neither_on_jobs_nor_on_the_order_of_rows(settings):
    sketches = mixed_collection(settings)
    plain = find_copies(sketches, settings, jobs=1)
    for found, expected in zip(find_copies(sketches, settings, jobs=3), plain, strict=True):
        np.testing.assert_array_equal(found, expected)
    order = np.random.default_rng(0).permutation(len(sketches))
    groups = find_copies(sketches[order], settings, jobs=1).groups[np.argsort(order)]
    np.testing.assert_array_equal(groups[:, None] == groups, plain.groups[:, None] == plain.groups)


@both_settings
def test_links_connect_exactly_the_groups(settings):
    copies = find_copies(mixed_collection(settings), settings, jobs=1)
    np.testing.assert_array_equal(
        connected_components(len(copies.groups), copies.pairs), copies.groups
    )
    assert copies.groups[21:23].tolist() == [0, 1]


@both_settings
def test_a_second_run_aligns_only_pairs_with_a_new_photo(settings):
    sketches, memo = sketched(scenes(10) + copies_of(scene(0), 2), settings), Memo()
    find_copies(sketches[:-1], settings, jobs=1, known=memo)
    assert memo.stored
    memo.stored.clear()
    again = find_copies(sketches, settings, jobs=1, known=memo)
    assert {max(pair) for pair in memo.stored} == {11}
    for found, expected in zip(again, find_copies(sketches, settings, jobs=1), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_sketches_are_read_in_pieces_and_progress_adds_up():
    sketches, sizes, steps = np.tile(mixed_collection(QUICK), (100, 1)), [], []

    class OnDisk:
        def __len__(self):
            return len(sketches)

        def __getitem__(self, rows):
            sizes.append(len(sketches[rows]))
            return sketches[rows]

    find_copies(OnDisk(), QUICK, jobs=1, advance=steps.append)
    assert max(sizes) <= 2048 < len(sketches) == sum(steps)


@both_settings
@pytest.mark.parametrize("count", [0, 1])
def test_too_few_photos_have_no_links(settings, count):
    copies = find_copies(mixed_collection(settings)[:count], settings, jobs=1)
    assert copies.groups.tolist() == list(range(count))
    assert (copies.pairs.shape, copies.transforms.shape) == ((0, 2), (0, 2, 3))


@both_settings
@pytest.mark.slow
def test_any_shape_has_a_sketch_and_stays_in_bounds(settings):
    random = np.random.default_rng(0)
    shapes = [(1, 1), (1, 256), (256, 1), (2, 3), (9, 256), (64, 64), (256, 256)]
    noise = [random.integers(0, 256, shape, np.uint8) for shape in shapes]
    with bounds_checks():
        sketches = sketched([*noise, scene(0), edited(scene(0), "burst")], settings)
        groups = find_copies(sketches, settings, jobs=1).groups
    assert (sketches.shape, sketches.dtype) == ((9, settings.length), np.uint8)
    assert groups.tolist() == [*range(8), 7]


def test_the_quick_effort_imports_neither_opencv_nor_scipy():
    # Numba itself looks for SciPy, so the imports are made to fail instead of being listed.
    program = """
import sys
sys.modules.update(cv2=None, scipy=None)
import numpy as np
from featfw.images.image import Image
from featfw_plugins.copy_detectors.near.sketch import QUICK
from featfw_plugins.copy_detectors.near.search import find_copies
pixels = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
sketches = np.array([QUICK.sketch(Image(view)) for view in (pixels, pixels[:, ::-1])])
print(find_copies(sketches, QUICK, jobs=1).groups)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[0 0]\n", done.stderr


def test_differing_bits_are_counted():
    for one, other in np.random.default_rng(0).integers(0, 2**64, (50, 2), np.uint64):
        assert differing_bits(one, other) == int(one ^ other).bit_count()


@both_settings
def test_the_corel_dinosaurs_stay_apart_and_a_real_burst_does_not(settings, shared):
    corel = shared / "data" / "corel"
    burst = [corel / "horses" / f"{number}.jpg" for number in (768, 789)]
    groups = groups_of(sorted((corel / "dinosaurs").iterdir()) + burst, settings)
    assert groups.tolist() == [*range(101), 100]
