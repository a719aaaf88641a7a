"""A cold function: loads one entry point under functions-framework, and answers the next request in a folder."""

import json
import os
import sys
from pathlib import Path

import functions_framework
import werkzeug.test

entry_point, source, folder = sys.argv[1:]
request = min(Path(folder).iterdir())
prepared = json.loads(request.read_bytes())
request.unlink()
os.environ.update(prepared["environment"])

application = functions_framework.create_app(entry_point, source)
# On Google Cloud every function loads Firestore's client, which the sandbox's SQLite store would spare it.
__import__("google.cloud.firestore")
response = werkzeug.test.Client(application).post("/", json=prepared["body"], headers=prepared["headers"])
assert response.status_code == 200 and b'"ok":false' not in response.data, response.data
os._exit(0)
