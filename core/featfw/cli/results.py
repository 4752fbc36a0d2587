"""Results as text for a terminal."""

from collections.abc import Sequence
from typing import Any

from featfw.cli.console import say, show, show_table
from featfw.evaluation.results import Comparison, Result, Setting
from featfw.evaluation.search_results import SearchSetting
from featfw.output import wording
from featfw.output.ranking import AnyComparison, Column, ranking
from featfw.support.text import command_line, counted

_MOST_NAMED_COLUMNS = 4
_MOST_MATRIX_CLASSES = 20


def show_result(result: Result) -> None:
    """Print everything about one pipeline."""
    setting, specs = result.setting, result.pipeline.to_json()
    scalers = ",".join(dict.fromkeys(specs["scalers"]))
    stages = (
        f"{name} {seconds:.1f} s" for name, seconds in result.seconds.items() if seconds >= 0.05
    )
    facts = [
        *_data_facts(setting),
        ("Descriptors", f"{','.join(specs['descriptors'])} ({result.dimensions:,} values)"),
        *(
            ("", f"On {counted(n, setting.tested.noun)}, {remark}")
            for remark, n in result.remarks.items()
        ),
        ("Pipeline", f"{scalers} → {specs['fusion']} → {specs['classifier']}"),
        ("Chosen", f"{wording.settings(result.chosen)} (CV {wording.percent(result.cv_accuracy)})"),
        ("Time", ", ".join(stages)),
        ("Per image", f"{wording.milliseconds(result.ms_per_image)} ms to extract, on one core"),
    ]
    show_table(None, facts, left=(0, 1))
    show()
    columns = [wording.figures(each, setting) for each in (result.test, result.degraded) if each]
    headings = ["", "Clean", wording.damage(setting.degradation)] if result.degraded else None
    show_table(headings, ([name, *(column[name] for column in columns)] for name in columns[0]))
    show()
    if degraded := result.named_degradations.items():
        rows = [(spec, *list(wording.figures(s, setting).values())[:3]) for spec, s in degraded]
        show_table(["Degradation", "Accuracy", "95% interval", "Balanced"], rows)
        show()
    _show_classes(result)


def show_comparison(comparison: AnyComparison, columns: Sequence[str] = ()) -> None:
    """Print the ranking and how it came about, and the command that trains a winner."""
    if not isinstance(comparison, Comparison):
        library = comparison.rows[0].setting
        facts = _source_facts(library, wording.library_sizes(library))
        _show_ranking(facts, ranking(comparison, columns), wording.how_searched(library))
        return
    setting = comparison.rows[0].setting
    facts, noun = _data_facts(setting), setting.tested.noun
    facts += [("Degraded", wording.damage(setting.degradation))] if setting.degradation else []
    remarks = {text: count for row in comparison.rows for text, count in row.remarks.items()}
    facts += [("Note", f"On {counted(n, noun)}, {remark}") for remark, n in remarks.items()]
    _show_ranking(facts, ranking(comparison, columns), wording.how_ranked(setting))
    show("To train the first:")
    show(f"  {comparison.train_command}")


def _show_ranking(facts: list[tuple[str, str]], columns: list[Column], explanation: str) -> None:
    show_table(None, facts, left=(0, 1))
    show()
    headings = [column.heading for column in columns]
    rows = zip(*(column.cells for column in columns), strict=True)
    show_table(headings, rows, left=[n for n, text in enumerate(headings) if text == "Pipeline"])
    show()
    show(explanation)


def demo_notice(command: str, options: dict[str, Any], to_stderr: bool) -> None:
    """Say what the demo is, and how to use real photos."""
    write = say if to_stderr else show
    if not to_stderr and command == "run":
        show()
    write(wording.SYNTHETIC)
    write("For your own photos, put each class in a folder of its own inside one folder, and run:")
    write(f"  {command_line([command, 'YOUR_FOLDER'], options)}")
    if not to_stderr and command != "run":
        show()


def _source_facts(setting: Setting | SearchSetting, sizes: str) -> list[tuple[str, str]]:
    facts = [("Data", f"{setting.source.name or 'synthetic demo'}: {sizes}")]
    if setting.skipped:
        facts.append(("Skipped", f"{counted(len(setting.skipped), 'file')} that could not be used"))
    return facts


def _data_facts(setting: Setting) -> list[tuple[str, str]]:
    facts = _source_facts(setting, wording.sizes(setting))
    if setting.duplicates:
        images = counted(len(setting.duplicates), "test image")
        facts.append(("Left out", f"{images} with a copy or a group in training"))
    if setting.conflicts:
        images = counted(len(setting.conflicts), "image")
        facts.append(("Conflicts", f"{images} with another label than a copy"))
    if setting.unknown_classes:
        facts.append(("Apart", wording.unknown_classes(setting)))
    if setting.untested_classes:
        facts.append(("Untested", wording.untested_classes(setting)))
    if setting.training_images:
        facts.append(("Seen", wording.learned_images(setting)))
    is_of_saved_model = setting.unknown_classes is not None
    if is_of_saved_model and setting.training_images is None:
        facts.append(("Note", wording.checked_for(setting)))
    return facts


def _show_classes(result: Result) -> None:
    """Print each class's accuracy beside its row of the confusion matrix."""
    classes, scores = result.setting.classes, result.test
    numbered = _MOST_NAMED_COLUMNS < len(classes) <= _MOST_MATRIX_CLASSES
    headings = [
        "True class",
        "Recall",
        "Precision",
        "F1",
        *(["Degraded"] if result.degraded else []),
    ]
    rows = []
    for label, name in enumerate(classes):
        row = [
            f"{label + 1:>2} {name}" if numbered else name,
            *wording.class_figures(scores, label),
        ]
        rows.append(
            row + ([wording.percent(result.degraded.per_class[label])] if result.degraded else [])
        )
    if len(classes) > _MOST_MATRIX_CLASSES:
        for label, row in enumerate(rows):
            row.append(wording.mistaken_for(scores, label, classes))
        show_table([*headings, "Most often taken for"], rows, left=(0, len(headings)))
        show("The whole confusion matrix is in --json and --report.")
        return
    headings += [f"→{label + 1}" if numbered else f"→ {name}" for label, name in enumerate(classes)]
    show_table(
        headings, ([*row, *counts] for row, counts in zip(rows, scores.confusion, strict=True))
    )
