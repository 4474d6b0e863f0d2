"""`mip` installs source, so every file must suit every supported release's compiler."""

import pytest

from calfit_host.board import library
from chips import compilers


@pytest.mark.parametrize("release", compilers.RELEASES)
def test_the_whole_library_compiles(release):
    try:
        compilers.find(release)
    except compilers.MissingTool as error:
        pytest.skip(str(error))
    native = compilers.portable_native()
    for name in library.sources():
        for architecture in compilers.ARCHITECTURES if name in native else ["armv6m"]:
            mpy = compilers.translate(library.ROOT.parent / name, architecture, release)
            assert mpy.startswith(b"M\x06"), name
