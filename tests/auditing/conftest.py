import pytest
from audited import data_set


@pytest.fixture
def photos(tmp_path, portrait):
    return data_set(tmp_path / "photos", portrait)
