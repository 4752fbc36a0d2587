"""Reading the boxes of COCO, Pascal VOC, YOLO and tables. docs/regions.md describes each."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from featfw.images.geometry import Size
from featfw.regions.shapes import Shape
from featfw.samples.tables import columns
from featfw.samples.tables.label_table import Columns, label_of
from featfw.samples.tables.sheet import MAX_TABLE_MB, Heading, open_sheet
from featfw.support.errors import UsageError, one_line

# YOLO's shares may overshoot a little. Beyond this they are something else, such as pixels.
_LARGEST_SHARE = 2
_NAME_FILES = "classes.txt", "*.names", "*.yaml", "*.yml"


class Annotation(NamedTuple):
    """What is written about one picture.

    Attributes:
        name: The picture's path, or a path with its stem.
        file: The file that says so.
        shapes: Returns them, given the picture's size.
    """

    name: str
    file: Path
    shapes: Callable[[Size], list[Shape]]


def read_annotations(place: Path, options: Columns) -> list[Annotation]:
    """Return what a file or a folder of files says. A file for one picture is read only later."""
    if not place.exists():
        raise UsageError(f"There are no boxes at {place}.")
    if place.is_dir():
        files = sorted(f for f in place.rglob("*") if not f.name.startswith(".") and f.is_file())
    else:
        files = [place]

    def with_ending(*endings: str) -> list[Path]:
        return [file for file in files if file.suffix.lower() in endings]

    def each_for_a_picture(
        chosen: list[Path], read: Callable[..., list[Shape]]
    ) -> list[Annotation]:
        root = place if place.is_dir() else place.parent
        return [Annotation(str(f.relative_to(root)), f, partial(read, f)) for f in chosen]

    if voc := with_ending(".xml"):
        return each_for_a_picture(voc, _voc_shapes)
    if not place.is_dir():
        return _read_coco(place) if with_ending(".json") else _read_table(place, options)
    yolo = [f for f in with_ending(".txt") if not re.match(r"classes\.txt|readme", f.name.lower())]
    if yolo:
        return each_for_a_picture(yolo, partial(_yolo_shapes, _yolo_names(place)))
    others = with_ending(".json", ".csv", ".tsv")
    remedy = f"To use {others[0]}, give that file." if others else "Give a COCO file, or a table."
    raise UsageError(f"{place} holds no Pascal VOC or YOLO files. {remedy}")


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Within the block, take any error for damage to this file."""
    try:
        yield
    except UsageError, MemoryError:
        raise
    except Exception as error:
        cause = str(error) if type(error) is ValueError else one_line(error)
        cause = f"it lacks {error}" if isinstance(error, KeyError) else cause
        raise UsageError(f"Cannot use the annotations in {file}: {cause[:200]}.") from error


def _content(file: Path) -> bytes:
    if file.stat().st_size > MAX_TABLE_MB * 10**6:
        raise ValueError(f"it is over the limit of {MAX_TABLE_MB} MB")
    return file.read_bytes()


def _text(file: Path) -> str:
    from ftfy import guess_bytes

    return str(guess_bytes(_content(file))[0]).removeprefix("\N{BYTE ORDER MARK}")


def _check_size(stated: tuple[Any, Any], size: Size) -> None:
    """Boxes that were drawn on a picture of another size would lie in the wrong places."""
    width, height = (round(float(side or 0)) for side in stated)
    if width and height and (width, height) != size:
        raise ValueError(f"they are for a picture of {width}×{height}, not {size[0]}×{size[1]}")


def _read_coco(file: Path) -> list[Annotation]:
    def shapes(image: dict[str, Any], objects: list[dict[str, Any]], size: Size) -> list[Shape]:
        _check_size((image.get("width"), image.get("height")), size)
        found = []
        for position, each in enumerate(objects, 1):
            x, y, width, height = map(float, each.get("bbox") or [0] * 4)
            number = each["id"] if isinstance(each.get("id"), int) and each["id"] >= 0 else position
            label = label_of(str(names.get(category := each.get("category_id", ""), category)))
            found.append(
                Shape(number, label, (x, y, x + width, y + height), each.get("segmentation"))
            )
        return found

    with blaming(file):
        coco = json.loads(_content(file))
        if not (isinstance(coco, dict) and {"images", "annotations"} <= coco.keys()):
            raise ValueError("it is not in COCO's format, which has images and annotations")
        names = {category["id"]: category["name"] for category in coco.get("categories", ())}
        by_image: dict[object, list[dict[str, Any]]] = {image["id"]: [] for image in coco["images"]}
        if len(by_image) < len(coco["images"]):
            raise ValueError("two of its images have the same id")
        for each in coco["annotations"]:
            if each["image_id"] not in by_image:
                raise ValueError(
                    f"it has an annotation for the image {each['image_id']!r}, but no such image"
                )
            by_image[each["image_id"]].append(each)
        return [
            Annotation(str(image["file_name"]), file, partial(shapes, image, by_image[image["id"]]))
            for image in coco["images"]
        ]


def _voc_shapes(file: Path, size: Size) -> list[Shape]:
    text = _text(file)
    if "<!DOCTYPE" in text:
        raise ValueError("it has a DOCTYPE, whose XML entities featfw does not read")
    root, shapes = ElementTree.fromstring(text.lstrip()), []
    if root.tag != "annotation":
        raise ValueError("it is not in Pascal VOC's format, which starts with <annotation>")
    _check_size((root.findtext("size/width"), root.findtext("size/height")), size)
    for number, each in enumerate(root.findall("object"), 1):
        texts = [each.findtext(f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax")]
        if not all(texts):
            raise ValueError(f"its object {number} has no whole bndbox")
        left, top, right, bottom = (float(str(text)) for text in texts)
        # VOC counts from 1 and includes its last pixel. A mere point is a slip of the mouse.
        is_point = (left, top) == (right, bottom)
        edges = (0, 0, 0, 0) if is_point else (left - 1, top - 1, right, bottom)
        shapes.append(Shape(number, label_of(each.findtext("name", "").strip()), edges))
    return shapes


def _yolo_names(folder: Path) -> dict[int, str]:
    """Return the classes' names from the nearest file that has them, or else none."""
    import yaml

    for place in (folder, *folder.resolve().parents[:2]):
        for file in (file for pattern in _NAME_FILES for file in sorted(place.glob(pattern))):
            with blaming(file):
                if file.suffix in (".txt", ".names"):
                    return dict(enumerate(_text(file).strip().splitlines()))
                settings = yaml.load(_text(file), yaml.BaseLoader)  # All values stay text.
                if isinstance(settings, dict) and (names := settings.get("names")):
                    if "kpt_shape" in settings:
                        raise ValueError("they are poses, and featfw reads boxes and polygons")
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {int(number): name.strip() for number, name in pairs}
    return {}


def _yolo_shapes(names: dict[int, str], file: Path, size: Size) -> list[Shape]:
    shapes = []
    for number, line in enumerate(filter(str.strip, _text(file).splitlines()), 1):
        code, *shares = map(float, line.split())
        if len(shares) < 4 or not code.is_integer():
            raise ValueError(f"line {number} is not a class's number and then x, y, width, height")
        if max(map(abs, shares)) > _LARGEST_SHARE:
            raise ValueError(f"line {number} does not have YOLO's shares from 0 to 1")
        if names and code not in names:
            raise ValueError(f"line {number} has the class {code:g}, which has no name")
        label = label_of(names.get(int(code), str(int(code))).strip())
        # An odd number at the end is a detector's confidence.
        values = [share * size[n % 2] for n, share in enumerate(shares[: len(shares) // 2 * 2])]
        x, y, width, height = values[:4]
        edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        shapes.append(Shape(number, label, edges, [values] if len(values) > 4 else None))
    return shapes


def _read_table(file: Path, options: Columns) -> list[Annotation]:
    paths = Heading("photos", columns.PATHS, "--path-column", options.path_column)
    labels = Heading("labels", columns.LABELS, "--label-column", options.label_column)
    with open_sheet(file, [paths, labels]) as sheet:
        if not (box := columns.box_columns(sheet)):
            raise UsageError(
                f"{file} has no boxes. Its columns must include x, y, width and height, or else "
                "xmin, ymin, xmax and ymax. For YOLO's files, give their folder."
            )
        photo = columns.naming_column(sheet, paths)
        label = None
        if labels.given or sheet.matching(labels):
            label = columns.only_column(sheet, labels, dict(enumerate(sheet.first_cells)))
        own_numbers = sheet.matching(Heading("numbers", "region", ""))
        by_name: dict[str, list[Shape]] = {}
        for line, cells in sheet.rows():
            shapes = by_name.setdefault(cells[photo].strip(), [])
            if not any(texts := [cells[column].strip() for column in box.values()]):
                continue  # The picture has no objects.
            try:
                x, y, right, bottom = (float(text.replace(",", ".")) for text in texts)
            except ValueError:
                raise UsageError(f"The box in row {line} of {file} is not four numbers.") from None
            if tuple(box) == columns.BOX_BY_SIZE:
                right, bottom = x + right, y + bottom
            own = cells[own_numbers[0]].strip() if own_numbers else ""
            number = int(own) if re.fullmatch(r"[0-9]{1,18}", own) else len(shapes) + 1
            name = "" if label is None else label_of(cells[label].strip())
            shapes.append(Shape(number, name, (x, y, right, bottom)))
    edges = {edge for shapes in by_name.values() for shape in shapes for edge in shape.edges}
    if max(edges, default=0) < _LARGEST_SHARE and any(edge % 1 for edge in edges):
        raise UsageError(f"The boxes in {file} are shares from 0 to 1. Give them in pixels.")
    return [Annotation(name, file, partial(_as_given, shapes)) for name, shapes in by_name.items()]


def _as_given(shapes: list[Shape], size: Size) -> list[Shape]:
    return shapes
