"""Google's clients, gcloud and Terraform call outside hosts by default; here those calls end on loopback."""

import contextlib
import socketserver
import threading

CLEARED_PREFIXES = ("GOOGLE_", "CLOUDSDK_", "CLUSTERPLANE_", "TF_", "XDG_", "GCLUSTER_", "FIRESTORE_", "STORAGE_")


class Refuse(socketserver.StreamRequestHandler):
    def handle(self):
        proxied = not self.rfile.readline().partition(b" ")[2].startswith(b"/")
        while self.rfile.readline().strip():
            pass
        status = b"403 Forbidden" if proxied else b"404 Not Found"
        self.wfile.write(b"HTTP/1.1 " + status + b"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")


@contextlib.contextmanager
def refusing_server():
    """Stands in for the metadata server (404) and for a proxy (403); yields its address."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refuse) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def environment(address, home):
    return {
        "HOME": str(home),
        "CLOUDSDK_CONFIG": str(home / "gcloud"),
        "KUBECONFIG": str(home / "kubeconfig"),
        "CHECKPOINT_DISABLE": "1",
        "NO_GCE_CHECK": "true",
        "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
        "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
        "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
        "GOOGLE_OAUTH_ACCESS_TOKEN": "isolated",
        "CLOUDSDK_AUTH_ACCESS_TOKEN": "isolated",
        **dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT"], address),
        **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], f"http://{address}"),
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
    }
