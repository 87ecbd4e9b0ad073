"""How a ring's file gets from its writer to a reader: over an abstract Unix socket, whose name says where it is."""

import os
import re
import secrets
import socket
import threading
from contextlib import suppress
from pathlib import Path

_NAME = re.compile(r"lanestack-(?P<boot>[0-9a-f]{8})-(?P<network>[0-9]+)-[0-9a-f]{16}")
_PATIENCE_S = 1.0


class RingError(Exception):
    """A frame cannot be read from its ring."""


class FileServer:
    """Owns the file, and sends it to whoever connects."""

    def __init__(self, file: int) -> None:
        self.name = f"lanestack-{'-'.join(_whereabouts())}-{secrets.token_hex(8)}"
        self._file = file
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(f"\0{self.name}")
        self._socket.listen()
        self._thread = threading.Thread(target=self._serve, name="frame ring", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with suppress(OSError):  # closed
            while True:
                with self._socket.accept()[0] as reader, suppress(OSError):  # the reader has gone
                    socket.send_fds(reader, [b"\0"], [self._file], socket.MSG_NOSIGNAL)

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._socket.close()
        os.close(self._file)


def receive_file(name: str) -> int:
    if not (origin := _NAME.fullmatch(name)):
        raise RingError(f"{name!r} is not the name of a ring")
    boot, network = _whereabouts()
    if origin["boot"] != boot:
        raise RingError("the ring is on another host, or from before a reboot: read the camera's image_raw instead")
    if origin["network"] != network:
        raise RingError("the ring is in a container with another network: start both with --network host")
    try:
        with socket.socket(socket.AF_UNIX) as writer:
            writer.settimeout(_PATIENCE_S)
            writer.connect(f"\0{name}")
            [file] = socket.recv_fds(writer, 1, 1)[1]
    except (OSError, ValueError) as error:
        raise RingError("the ring's writer has ended, or does not answer") from error
    return file


def _whereabouts() -> tuple[str, str]:
    """This boot of this host, and this network namespace, which is as far as an abstract socket reaches."""
    return Path("/proc/sys/kernel/random/boot_id").read_text()[:8], str(Path("/proc/self/ns/net").stat().st_ino)
