"""What an emulated board finds in its flash."""

from pathlib import Path

from littlefs import LittleFS

from calfit_host.board import library

BLOCK = 4096


def installed_library(arch):
    return {f"lib/{name}": data for name, data in library.compiled(arch).items()}


def filesystem_image(files, blocks, prog_size):
    filesystem = LittleFS(
        block_size=BLOCK, block_count=blocks, prog_size=prog_size, disk_version=0x20000
    )
    for name, data in files.items():
        filesystem.makedirs(f"/{Path(name).parent}".removesuffix("."), exist_ok=True)
        with filesystem.open(name, "wb") as file:
            file.write(data)
    filesystem.unmount()
    return bytes(filesystem.context.buffer)
