import numpy as np
import pytest
from tests.samples import photo


@pytest.fixture(scope="package")
def blank():
    """A photo with no face: cheap to check, and a live stream of it is never decided early."""
    return photo(np.full((120, 160, 3), 128, np.uint8))
