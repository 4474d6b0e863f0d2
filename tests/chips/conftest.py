from contextlib import ExitStack

import pytest

from chips import compilers
from chips.chip import Chip


@pytest.fixture
def start_chip():
    with ExitStack() as stack:

        def start(architecture, release=compilers.RELEASES[-1]):
            try:
                return stack.enter_context(Chip(architecture, release))
            except compilers.MissingTool as error:
                pytest.skip(str(error))

        yield start
