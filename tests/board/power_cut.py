"""Runs on MicroPython: saves a calibration to littlefs and to FAT, losing power at each write."""

# ruff: noqa: SIM105
import vfs

from calfit import Fit, named


class Flash:
    """Stops for good after `writes_left` operations, the last of them only half done."""

    def __init__(self, data, block):
        self.data, self.block, self.writes_left = data, block, 1 << 20

    def readblocks(self, number, buffer, offset=0):
        at = number * self.block + offset
        buffer[:] = self.data[at : at + len(buffer)]

    def writeblocks(self, number, buffer, offset=None):
        if self.writes_left < 0:
            return -5
        # A FAT sector is written whole or not at all, as wear levelling and SD cards have it.
        torn = 0 if offset is None else len(buffer) // 2
        size = len(buffer) if self.writes_left else torn
        at = number * self.block + (offset or 0)
        self.data[at : at + size] = buffer[:size]
        self.writes_left -= 1
        return 0 if self.writes_left >= 0 else -5

    def ioctl(self, operation, number):
        if operation == 6:
            return self.writeblocks(number, b"\xff" * self.block, 0)
        return {4: len(self.data) // self.block, 5: self.block}.get(operation, 0)


def line(slope):
    fit = Fit()
    for x in range(3):
        fit.add(x, slope * x)
    model = fit.solve()
    model.notes["padding"] = str(slope) * 5000  # so that the file spans blocks
    return model


def slope(previous=False):
    return round(named.load("scale", previous=previous).predict(1))


def mounted(kind, flash):
    try:
        vfs.umount("/disk")
    except OSError:
        pass
    vfs.mount(kind(flash), "/disk")
    return flash


def cut_at_every_write(kind, block):
    named.FOLDER = "/disk/calibrations"
    start = Flash(bytearray(b"\xff" * 256 * 1024), block)
    kind.mkfs(start)
    mounted(kind, start)
    for old in (1, 2):
        named.save("scale", line(old))
    for writes in range(10_000):
        flash = mounted(kind, Flash(start.data[:], block))
        flash.writes_left = writes
        try:
            named.save("scale", line(3))
        except OSError:
            pass
        mounted(kind, Flash(flash.data, block))
        print("loads", slope(), slope(previous=True))
        named.save("scale", line(4))
        assert slope() == 4
        if flash.writes_left >= 0:
            return


cut_at_every_write(*{"littlefs": (vfs.VfsLfs2, 4096), "FAT": (vfs.VfsFat, 512)}[SYSTEM])  # noqa: F821
