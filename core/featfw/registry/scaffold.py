"""Writing a new plugin package from the template beside this module."""

import keyword
from importlib.resources import files
from pathlib import Path
from string import Template

from featfw.registry.lookup import Registry
from featfw.registry.specs import NAME, normal_name
from featfw.support import leftovers
from featfw.support.errors import UsageError

_FILES = {
    "pyproject.toml.tmpl": "pyproject.toml",
    "README.md.tmpl": "README.md",
    "hooks.py.tmpl": "src/$package/__init__.py",
    "descriptor.py.tmpl": "src/$package/descriptor.py",
    "test_descriptor.py.tmpl": "tests/test_descriptor.py",
}


def scaffold(name: str, parent: Path) -> Path:
    """Write `featfw-NAME/` into `parent`, and return it. Nothing is overwritten."""
    name = normal_name(name)
    if not NAME.fullmatch(name) or not name[-1].isalnum():
        raise UsageError(
            f"'{name}' cannot be a name. Use letters, digits and hyphens, as in sky-2."
        )
    package = "featfw_" + name.replace("-", "_")
    taken = [entry.package for entry in Registry().entries if entry.name == name]
    if taken or package == "featfw_plugins":
        raise UsageError(
            f"The name '{name}' is taken by {(taken or ['featfw'])[0]}. Choose another."
        )
    class_name = "".join(word.capitalize() for word in package.split("_")[1:])
    if keyword.iskeyword(class_name) or class_name in ("Descriptor", "Image", "Array"):
        class_name += "Descriptor"
    values = {"name": name, "package": package, "Class": class_name}

    folder = parent / f"featfw-{name}"
    try:
        folder.mkdir()
    except FileExistsError:
        raise UsageError(f"{folder} exists. Move it, or choose another name.") from None
    with leftovers.temporary(folder):
        for template, target in _FILES.items():
            text = files(__package__).joinpath("template", template).read_text(encoding="utf-8")
            path = folder / Template(target).substitute(values)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(values), encoding="utf-8")
        leftovers.keep(folder)
    return folder
