"""Find, model, measure and search skin colour in photographs.

Names load on first use, so importing the package loads neither numba, Qt nor napari. The examples in their
docstrings take ``ns`` for this package, ``np`` for numpy, and a ``viewer`` with the sample photograph open.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
