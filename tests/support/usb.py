"""USB serial ports as pyserial lists them, which a test plugs in and pulls out."""

from serial.tools.list_ports_common import ListPortInfo


def usb_port(device, ids, socket="1-1", serial_number=None):
    port = ListPortInfo(str(device), skip_link_detection=True)
    port.vid, port.pid = (int(part, 16) for part in ids.split(":"))
    port.location, port.serial_number = f"{socket}:1.0", serial_number
    return port
