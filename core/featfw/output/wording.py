"""Phrases and figures that the terminal and the report share."""

import math
from typing import TYPE_CHECKING, Any

from featfw.support.text import counted, listed

if TYPE_CHECKING:
    from featfw.evaluation.metrics import Scores
    from featfw.evaluation.results import Setting
    from featfw.evaluation.search_results import SearchSetting
    from featfw.features.damage import Degradation
    from featfw.images.regions import Box
    from featfw.search.duplicates import Copy, Duplicates
    from featfw.search.similar.searcher import Searches

SYNTHETIC = (
    "These are synthetic drawings, not photographs, so the score says nothing about real ones."
)


def percent(share: float | None) -> str:
    """Return "94.7%", or a dash for nothing."""
    return "–" if share is None else f"{share:.1%}"


def decimal(value: float | None) -> str:
    """Return "0.987", or a dash for nothing."""
    return "–" if value is None else f"{value:.3f}"


def interval(scores: Scores) -> str:
    """Return "93.4–95.7"."""
    return "–".join(f"{100 * end:.1f}" for end in scores.interval)


def milliseconds(value: float) -> str:
    """Return a time in two or three digits."""
    return f"{value:.2f}" if value < 1 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def settings(chosen: list[dict[str, Any]]) -> str:
    """Return "C = 8, γ = 0.002" for each classifier."""
    symbols = {"c": "C", "gamma": "γ"}
    texts = [", ".join(f"{symbols.get(k, k)} = {v:g}" for k, v in each.items()) for each in chosen]
    return "; ".join(filter(None, texts)) or "nothing to choose"


def sizes(setting: Setting) -> str:
    """Return the numbers of classes and images."""
    tested = len(setting.test_paths)
    noun, pictures, groups = setting.tested.noun, tested, ""
    if setting.tested.has_regions:
        pictures = len(set(setting.test_paths))
        groups = f" of {counted(pictures, 'picture')}"
    if setting.n_test_groups < pictures:
        groups += f" in {counted(setting.n_test_groups, 'group')}"
    classes = counted(len(setting.classes), "class")
    folds, repeats = setting.protocol.folds, setting.protocol.repeats
    if folds:
        times = f", {repeats} times" if repeats > 1 else ""
        return f"{classes}, {counted(tested, noun)}{groups}, tested in {folds} folds{times}"
    if setting.unknown_classes is not None:
        kind = "training" if setting.is_training_accuracy else "test"
        return f"{classes}, {counted(tested, f'{kind} {noun}')}{groups}"
    return f"{classes}, {setting.n_train:,} training and {counted(tested, f'test {noun}')}{groups}"


def unknown_classes(setting: Setting) -> str:
    """Return "12 images of classes that the model lacks: cave (9) and lake (3)", or nothing."""
    if not (counts := setting.unknown_classes):
        return ""
    names = listed([f"{name} ({count:,})" for name, count in counts.items()], most=12)
    total = counted(sum(counts.values()), setting.tested.noun)
    return f"{total} of classes that the model lacks: {names}"


def untested_classes(setting: Setting) -> str:
    """Say which classes the figures cover, or nothing if they cover all."""
    if not (untested := list(map(str, setting.untested_classes))):
        return ""
    covered = [str(name) for name in setting.classes if str(name) not in untested]
    which = (
        listed(covered) if len(covered) <= len(untested) else f"the other {len(covered)} classes"
    )
    return f"No image of {listed(untested, most=40)} could be tested. The figures cover {which}."


def learned_images(setting: Setting) -> str:
    """Say which of a saved model's test images it learned from, or nothing if there are none."""
    if setting.is_training_accuracy:
        return "The model learned from all these images, so the figures are training accuracy."
    if setting.training_images:
        count = counted(setting.training_images, setting.tested.noun)
        return f"{count} that the model learned from, or copies of those, are not in the figures."
    return ""


def how_ranked(setting: Setting) -> str:
    """Explain a ranking."""
    basis = "cross-validated balanced accuracy on the training images."
    if setting.protocol.folds:
        basis = (
            "balanced accuracy over all folds, which flatters the top rows. The first row's test "
            "does not: each fold is answered by the pipeline that won on the other folds' images."
        )
    return f"Ranked by CV: {basis} ≈ marks rows that a paired test cannot tell from the first."


def checked_for(setting: Setting) -> str:
    """Say how far the test images are known to be apart from the training images."""
    if setting.training_images is not None:
        return "The model recognises the files that it learned from, but not edits of them alone."
    if setting.unknown_classes is not None:
        return "This model does not record its training files, so they may be among these."
    if setting.source.copies_sought == "bytes":
        return (
            "Only identical files were kept apart. Resized copies and bursts were not looked for."
        )
    return (
        "Identical files and the near copies that a search found were kept apart. Heavier "
        "edits, and other photos of the same place or occasion, may be on both sides."
    )


def file_size(size: int) -> str:
    """Return "85 kB" or "3.2 MB"."""
    return f"{size / 1e3:,.0f} kB" if size < 999_500 else f"{size / 1e6:,.1f} MB"


def photo_sizes(copy: Copy) -> tuple[str, str]:
    """Return "4032×3024" and "3.2 MB"."""
    return f"{copy.width}×{copy.height}", file_size(copy.file_size)


def duplicates_summary(found: Duplicates) -> str:
    """Return one sentence on all the groups."""
    photos = counted(found.photos, "photo")
    if not found.groups:
        return f"Found no copies among {photos}."
    others = [copy.file_size for group in found.groups for copy in group[1:]]
    spare = [copy.file_size for group in found.groups for copy in group if copy.is_spare]
    return (
        f"Found {counted(len(found.groups), 'group')} among {photos}. Besides the best of each, "
        f"they hold {counted(len(others), 'file')} with {file_size(sum(others))}, of "
        f"which {len(spare):,} with {file_size(sum(spare))} can be deleted with nothing lost."
    )


def searches_summary(found: Searches) -> str:
    """Return one sentence on all the searches."""
    queries = "1 query" if len(found.searches) == 1 else f"{len(found.searches):,} queries"
    return f"Searched {counted(found.photos, 'photo')} for {queries}."


def distance(value: float) -> str:
    """Return a distance in four digits."""
    return f"{value:,.0f}" if value >= 1000 else f"{value:#.4g}"


def familiarity(share: float | None) -> str:
    """Return "0.04". It is rounded down, so that an unfamiliar photo never shows 0.05."""
    return "" if share is None else f"{math.floor(100 * share) / 100:.2f}"


def place(path: str, box: Box | None) -> str:
    """Return a photo's path, or "a.png, region 7"."""
    return f"{path}, region {box.region}" if box else path


def labels_summary(photos: int, unsure: int, noun: str) -> str:
    """Return one sentence on some labelled photos or regions."""
    return counted(photos, noun) + (f", {unsure:,} unsure." if unsure else ".")


def damage(degradation: Degradation) -> str:
    """Return "noise 0.05, blur 1"."""
    return ", ".join(f"{name} {value:g}" for name, value in vars(degradation).items() if value)


def figures(scores: Scores, setting: Setting) -> dict[str, str]:
    """Return the headline figures by name."""
    accuracy = "Training accuracy" if setting.is_training_accuracy else "Accuracy"
    return {
        accuracy: percent(scores.accuracy),
        "95% interval": interval(scores),
        "Balanced accuracy": percent(scores.balanced_accuracy),
        "Spread over classes": f"±{100 * scores.spread:.1f}",
        "ROC AUC": decimal(scores.auc),
    }


def class_figures(scores: Scores, label: int) -> list[str]:
    """Return a class's recall, precision and F1."""
    return [percent(shares[label]) for shares in (scores.per_class, scores.precisions, scores.f1s)]


def mistaken_for(scores: Scores, label: int, classes: list[str]) -> str:
    """Return the class that this one is most often taken for, with the count."""
    wrong = scores.confusion[label].copy()
    wrong[label] = 0
    return f"{classes[wrong.argmax()]} ({wrong.max()})" if wrong.any() else ""


def library_sizes(setting: SearchSetting) -> str:
    """Return the numbers of classes, photos and queries of a search."""
    library, queries = setting.library, len(setting.queries)
    some = f", of which {queries:,} are queries" if queries < len(library) else ""
    return f"{counted(len(library.classes), 'class')}, {counted(len(library), library.noun)}{some}"


def how_searched(setting: SearchSetting) -> str:
    """Explain the ranking of a search."""
    counts_copies = setting.source.copies_sought == "bytes"
    sentences = [
        f"Each query ranks the other {setting.library.noun}s, and those of its class are right.",
        "Its copies count too." if counts_copies else "Its copies are left out.",
    ]
    if setting.rerank:
        sentences.append("The first results are re-ranked by diffusion.")
    sentences.append("For ANMRR, lower is better.")
    if setting.protocol.damages:
        sentences.append("Under each degradation is the mAP of queries with it.")
    return " ".join(sentences)
