"""A development board's USB bridge, through which esptool resets the chip into its ROM and out.

A socket has no DTR and RTS lines for that, so this goes by what esptool sends.
"""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

SYNC = b"\x07\x07\x12\x20\x55\x55"  # in esptool's first packet, which it repeats until answered


def _relay(client, board, until=None):
    """True if the client sent `until`, and False once it has left."""
    with suppress(OSError), socket.create_connection(board.address) as uart:
        for end in (client, uart):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while True:
            for source in select.select([client, uart], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return False
                if source is client and until and until in data:
                    return True
                (uart if source is client else client).sendall(data)
    return False


@contextmanager
def bridged(board):
    """Yields the port to use in place of the board's own."""

    def serve(client, *_):
        if _relay(client, board, until=SYNC):
            _relay(client, board.power_cycle(into_loader=True))
            board.power_cycle()

    with socketserver.TCPServer(("127.0.0.1", 0), serve) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield "socket://{}:{}".format(*server.server_address)
        finally:
            server.shutdown()
