"""The emulated Pico's USB console as a port that mpremote and `calfit` can open."""

import asyncio
from contextlib import contextmanager, suppress

from rp2040py.device.repl_runner import InteractiveRepl

from support.pico import Pico


@contextmanager
def served_pico(files, on_output=None):
    """Yields the Pico, with a `port`. `on_output(pico, data)` sees what it prints, as it does."""
    clients, reads = [], []

    def printed(data):
        if on_output:
            on_output(pico, bytes(data))
        if clients:
            clients[-1].write(bytes(data))

    def await_input(endpoint, size):
        """The emulator answers an idle read with an empty packet, and the interrupts from those
        slow the chip severalfold. A real host stays silent until it has something to send.
        """
        if endpoint:
            reads[:] = [(endpoint, size)]
            deliver()
        else:
            complete_read(endpoint, size)

    def deliver():
        if reads and pico.device.cdc.tx_fifo.item_count:
            complete_read(*reads.pop())

    async def converse(reader, writer):
        clients.append(writer)
        with suppress(OSError):
            while data := await reader.read(4096):
                console.send(data)
                while not console.pump():
                    deliver()
                    await asyncio.sleep(0.001)
                deliver()
        clients.remove(writer)
        writer.close()

    async def listen():
        pico.device.cdc.usb.on_endpoint_read = await_input
        await console.start()
        return await asyncio.start_server(converse, "127.0.0.1", 0)

    with Pico(files) as pico:
        complete_read = pico.device.cdc.usb.on_endpoint_read
        console = InteractiveRepl(pico.device.cdc, printed)
        server = pico.device.simulator.call(listen())
        pico.port = f"socket://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield pico
        finally:
            pico.device.simulator.schedule_threadsafe(server.close)
