"""Array types. Dtypes are always named, because NumPy's default integer has 32 bits in the browser."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Bools = NDArray[np.bool_]
type Counts = NDArray[np.int64]
type Indices = NDArray[np.intp]
type Words = NDArray[np.uint64]

# For hot loops: a ufunc takes a 0-d array faster than a Python float.
ONE: Floats = np.array(1.0)
