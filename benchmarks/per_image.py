"""The speed targets for one image on one core, through the public API."""

from functools import partial

import cv2
import numpy as np
from PIL import Image
from skimage.feature import hog, local_binary_pattern
from threadpoolctl import threadpool_limits

import featfw
from featfw_plugins.descriptors.local.sift import dense_sift
from measure import best_times, print_target, sample_files, standard_jpegs

# What the C++ library mpeg7fex takes, in decodes, and its conversion of the pixels before that.
REFERENCE = {"scd": 3.5, "csd": 23, "cld": 0.6, "htd": 26, "ehd": 0.25}
CONVERSION = 0.4


def decode(file):
    return np.asarray(Image.open(file).convert("RGB"))


def describer(pixels, preset=None, specs=None):
    descriptors = featfw.Pipeline.choose(preset, descriptors=specs).descriptors
    fitted = featfw.Extractor(descriptors).fit(pixels).descriptors_
    return partial(featfw.describe, descriptors=fitted)


def in_decodes(files, function):
    """Decoding's time wanders more than the descriptors', so its best has many more tries."""
    decodes = [(decode, files)] * 4
    *units, taken = best_times(*decodes, (function, [decode(file) for file in files]))
    unit = min(units)
    return taken / unit, f"{1000 * taken:.2f} ms; one decode {1000 * unit:.2f} ms"


@threadpool_limits.wrap(1)
def mpeg7(options):
    files = standard_jpegs(options.data, 200, options.scratch)
    cost, detail = in_decodes(files, partial(featfw.describe, descriptors=",".join(REFERENCE)))
    speed_up = f"{sum(REFERENCE.values()) / cost:.0f}× mpeg7fex"
    print_target(
        "The five MPEG-7 descriptors", cost, " decodes", most=0.85, detail=f"{speed_up}; {detail}"
    )
    for name, reference in REFERENCE.items():
        cost, detail = in_decodes(files, partial(featfw.describe, descriptors=name))
        print_target(
            f"`{name}` against mpeg7fex",
            (reference + CONVERSION) / cost,
            "×",
            least=3,
            detail=detail,
        )


@threadpool_limits.wrap(1)
def scene(options):
    files = standard_jpegs(options.data, 60, options.scratch)
    pixels = [decode(file) for file in files]
    for name, most in {"sigma": 6, "covariance": 6, "gist": 8, "spm": 8, "hmax": 40}.items():
        cost, detail = in_decodes(files, describer(pixels, specs=name))
        print_target(f"`{name}`", cost, " decodes", most=most, detail=detail)
    for name, most in {"fast": 8, "accurate": 20}.items():
        cost, detail = in_decodes(files, describer(pixels, preset=name))
        print_target(f"The descriptors of `{name}`", cost, " decodes", most=most, detail=detail)


@threadpool_limits.wrap(1)
def peers(options):
    cv2.setNumThreads(1)
    pixels = [decode(file) for file in standard_jpegs(options.data, 20, options.scratch)]
    greys = [featfw.Image(image).grey.copy() for image in pixels]
    # OpenCV makes a cell 1.5 times a key point's size wide; ours are 4 pixels.
    grid = [cv2.KeyPoint(x, y, 4 / 1.5, 0) for y in range(8, 249, 4) for x in range(8, 249, 4)]
    sift = cv2.SIFT_create()

    def grabcut(image):
        mask = np.zeros((256, 256), np.uint8)
        cv2.grabCut(image, mask, (13, 13, 230, 230), None, None, 5, cv2.GC_INIT_WITH_RECT)

    contests = [
        (
            "`lbp` against scikit-image",
            20,
            5,
            describer(pixels, specs="lbp"),
            (lambda grey: local_binary_pattern(grey, 8, 1), greys),
        ),
        (
            "Dense SIFT against OpenCV",
            3,
            5,
            lambda image: dense_sift(featfw.Image(image), 256, 4),
            (lambda grey: sift.compute(grey, grid), greys),
        ),
        (
            "`sigma:region=foreground` against `cv2.grabCut`",
            10,
            2,
            describer(pixels, specs="sigma:region=foreground"),
            (grabcut, pixels),
        ),
    ]
    for work, least, rounds, ours, peer in contests:
        mine, theirs = best_times((ours, pixels), peer, rounds=rounds)
        print_target(
            work,
            theirs / mine,
            "×",
            least=least,
            detail=f"{1000 * mine:.2f} ms; {1000 * theirs:.1f} ms",
        )


@threadpool_limits.wrap(1)
def usual_descriptors(options):
    """Each peer is given the grey image that it needs, and featfw the colour one."""
    import imagehash
    import mahotas.features

    files = standard_jpegs(options.data, 40, options.scratch)
    pixels = [decode(file) for file in files]
    greys = [featfw.Image(image).grey.copy() for image in pixels]
    contests = [
        ("hog", "scikit-image", 15, lambda grey: hog(grey, 9, (16, 16), (2, 2)), greys),
        ("haralick", "mahotas", 10, mahotas.features.haralick, greys),
        ("zernike", "mahotas", 30, lambda grey: mahotas.features.zernike_moments(grey, 128), greys),
        ("phash", "ImageHash", 2, imagehash.phash, list(map(Image.fromarray, pixels))),
    ]
    for name, peer, least, function, items in contests:
        mine, theirs = best_times((describer(pixels, specs=name), pixels), (function, items))
        detail = f"{1000 * mine:.2f} ms; {1000 * theirs:.2f} ms"
        print_target(f"`{name}` against {peer}", theirs / mine, "×", least=least, detail=detail)
    limits = {"dcd": 2, "phog": 1, "correlogram": 2}
    for name in ("color-histogram", "color-moments"):
        limits |= {name + space: 0.3 for space in ("", ":space=hsv", ":space=opponent")}
    for name, most in limits.items():
        cost, detail = in_decodes(files, describer(pixels, specs=name))
        print_target(f"`{name}`", cost, " decodes", most=most, detail=detail)


def draft_decode(file):
    picture = Image.open(file)
    picture.draft("RGB", tuple(round(side * 256 / max(picture.size)) for side in picture.size))
    return np.asarray(picture.convert("RGB"))


def camera(options):
    files = [
        f
        for f in sample_files(options.camera or options.data, 8)
        if f.lower().endswith((".jpg", ".jpeg"))
    ]
    files = [file for file in files if np.prod(Image.open(file).size) > 2e6]
    if not files:
        files = [options.scratch / "camera.jpg"]
        small = Image.open(standard_jpegs(options.data, 1, options.scratch)[0])
        Image.fromarray(np.tile(small.convert("RGB"), (12, 16, 1))).save(files[0], quality=90)
    extractor = featfw.Extractor("csd,cld,htd,ehd", n_jobs=1).fit([])
    times = np.array(
        [best_times((extractor.transform, [[f] * 5]), (draft_decode, [f] * 5)) for f in files]
    )
    ours, draft = times[:, 0] / 5, times[:, 1]
    each = ", ".join(
        f"{a / b:.2f} at {np.prod(Image.open(f).size) / 1e6:.0f} MP"
        for a, b, f in zip(ours, draft, files, strict=True)
    )
    print_target(
        "Camera JPEGs to `paper-mpeg7` features",
        ours.sum() / draft.sum(),
        "× `draft`",
        most=1.2,
        detail=each,
    )
