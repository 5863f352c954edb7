"""moto's S3 server on loopback, which can be made full or taken away."""

import logging
import threading
import uuid

import fsspec
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

FULL = b"<Error><Code>XMinioStorageFull</Code><Message>The storage is full</Message></Error>"


class S3Server:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = DomainDispatcherApplication(create_backend_app)
        self.is_full, self.port = False, 0
        self.start()
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            # So that a fault reaches callgauge, and is not waited out by the client.
            "AWS_MAX_ATTEMPTS": "1",
        }

    def __call__(self, request, start_response):
        if self.is_full and request["REQUEST_METHOD"] == "PUT":
            start_response("507 Insufficient Storage", [("Content-Type", "application/xml")])
            return [FULL]
        return self._moto(request, start_response)

    def start(self):
        self._server = make_server("127.0.0.1", self.port, self, threaded=True)
        self.port = self._server.port
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def new_store(self):
        """Needs ``environment`` to be in force."""
        bucket = f"test-{uuid.uuid4().hex}"
        fsspec.filesystem("s3", skip_instance_cache=True).mkdir(bucket)
        return f"s3://{bucket}/callgauge"
