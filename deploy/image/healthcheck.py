"""Exits with 0 if the server in this container is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

port = int(os.environ.get("LIVEGATE_HTTP_PORT", "8000"))
connection = HTTPConnection("127.0.0.1", port, timeout=3)
if "LIVEGATE_TLS_CERT" in os.environ:
    # The certificate is for the public name, and nothing secret is sent.
    unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
    connection = HTTPSConnection("127.0.0.1", port, timeout=3, context=unverified)
connection.request("GET", "/readyz")
sys.exit(connection.getresponse().status != 200)
