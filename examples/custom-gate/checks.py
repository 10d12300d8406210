import socket

import firstup


class PortIsOpen(firstup.Check):
    host: str
    port: int = 5432

    def run(self) -> firstup.Status:
        try:
            socket.create_connection((self.host, self.port), timeout=5).close()
        except ConnectionRefusedError:
            return firstup.Waiting(f"nothing listens on port {self.port}", advice="See the database's log.")
        return firstup.Ready(f"port {self.port} is open")
