from pathlib import Path

import pytest
import tflconv

MODELS = Path(__file__).resolve().parents[3] / "models"


@pytest.fixture(scope="session")
def models():
    return MODELS


@pytest.fixture(scope="session")
def lstm():
    return tflconv.convert(MODELS / "lstm")
