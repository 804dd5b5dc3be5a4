"""The window. Views watch the `WindowState` and never call each other."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = os.environ["QT_API"] = "PySide6"  # both would prefer PyQt
