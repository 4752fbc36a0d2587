"""The interface of each kind of plugin."""

from featfw.interfaces.copies import CopyDetector
from featfw.interfaces.kinds import Classifier, Degrader, Descriptor, Fusion, Scaler, Segmenter
from featfw.interfaces.plugin import Plugin

INTERFACES: dict[str, type[Plugin]] = {
    interface.kind: interface
    for interface in (Descriptor, Scaler, Fusion, Classifier, CopyDetector, Segmenter, Degrader)
}
