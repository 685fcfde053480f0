from pathlib import Path

import pytest

from genesift.inference import runtime

runtime.GPU_VALUES = 0  # so that small examples test a GPU, if there is one


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
