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
    for name, source in library.sources().items():
        portable_native = b"@micropython." in source and "/rp2040/" not in name
        for architecture in compilers.ARCHITECTURES if portable_native else ["armv6m"]:
            mpy = compilers.translate(library.ROOT.parent / name, architecture, release)
            assert mpy.startswith(b"M\x06"), name
