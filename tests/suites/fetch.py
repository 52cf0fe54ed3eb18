"""Usage: fetch.py PORT PATH SERVER...

Starts a server, and prints what it serves at a path on the loopback interface.
"""

import http.client
import subprocess
import sys
import time


def main(port: str, path: str, *command: str) -> int:
    with subprocess.Popen(command, stdout=sys.stderr) as server:
        try:
            deadline = time.monotonic() + 120
            while server.poll() is None and time.monotonic() < deadline:
                connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=120)
                try:
                    connection.request("GET", path)
                except ConnectionRefusedError:
                    time.sleep(0.1)
                    continue
                sys.stdout.buffer.write(connection.getresponse().read())
                return 0
        finally:
            server.kill()
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
