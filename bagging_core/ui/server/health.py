"""The container's health check: exits with 0 if the server on this machine answers."""

import os
import sys
from http.client import HTTPConnection
from pathlib import PurePosixPath

if __name__ == "__main__":
    base = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "")
    server = HTTPConnection("127.0.0.1", int(os.environ["STREAMLIT_SERVER_PORT"]), timeout=8)
    server.request("GET", str(PurePosixPath("/", base, "_stcore/health")))
    sys.exit(server.getresponse().status != 200)
