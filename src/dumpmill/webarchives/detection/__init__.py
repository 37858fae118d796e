"""Apache Tika's answers, from its own registry and with no JVM.

detect = load_detector("tika-mimetypes.xml")
detect(b"%PDF-1.7")
"""

from dumpmill.webarchives.detection.detector import Detector, load_detector

__all__ = ["Detector", "load_detector"]
