"""Downloads, from a server of the test's own.

Hugging Face's client reads its settings when it is imported, so only subprocesses import it here.
"""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from featfw_plugins.descriptors.neural.download import Pin, Release

CONTENT = np.random.default_rng(0).bytes(3_000_000)
DIGEST, REVISION = hashlib.sha256(CONTENT).hexdigest(), "ab" * 20
RELEASE = Release("maker/net", REVISION, {"w": Pin(len(CONTENT), DIGEST)})
PROGRAM = f"""
import sys, featfw
from featfw_plugins.descriptors.neural.download import Pin, Release, download
try:
    print(download({RELEASE!r}, "do without"))
except featfw.UsageError as error:
    sys.exit(str(error))
"""
SCAN = """
import sys
from huggingface_hub import scan_cache_dir
(repository,) = scan_cache_dir(sys.argv[1]).repos
(revision,) = repository.revisions
print(*revision.refs)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        if self.path != f"/maker/net/resolve/{REVISION}/w":
            self.send_error(404)
            return False
        hub.asked.append((self.command, self.headers["Authorization"]))
        self.send_response(hub.statuses.pop(0) if hub.statuses else 200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", DIGEST)
        self.send_header("Content-Length", len(hub.content))
        self.end_headers()
        return True

    def do_GET(self):
        if self.do_HEAD():
            self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.content, server.asked, server.statuses = CONTENT, [], []
    for name in [name for name in os.environ if name.startswith(("HF_", "HUGGINGFACE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def download():
    return subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)


def fetched():
    done = download()
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip(), "w")


def test_it_says_the_size_and_fetches_the_pinned_revision_once(hub):
    assert "Downloading 3 MB of maker/net." in download().stderr
    assert fetched().read_bytes() == CONTENT
    assert [method for method, _ in hub.asked] == ["HEAD", "GET"]


def test_the_hubs_own_settings_apply(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setenv("HUGGINGFACE_HUB_CACHE", str(tmp_path / "elsewhere"))
    assert fetched().is_relative_to(tmp_path / "elsewhere")
    assert {token for _, token in hub.asked} == {"Bearer made-up"}


def test_it_waits_out_too_many_requests(hub):
    hub.statuses = [429, 429]
    assert fetched().read_bytes() == CONTENT


def test_pruning_the_cache_would_keep_the_weights(hub, tmp_path):
    fetched()
    done = subprocess.run(
        [sys.executable, "-c", SCAN, tmp_path / "hub"], capture_output=True, text=True, check=True
    )
    assert done.stdout.split()  # Revisions without a ref are pruned.


def test_a_refusal_is_one_line_with_the_remedy(hub):
    hub.statuses = [403]
    assert download().stderr.splitlines()[-1] == (
        "Cannot download maker/net: the server answered 403 Forbidden. "
        "Run the command again, or do without."
    )


def test_offline_it_asks_no_server(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in download().stderr
    assert not hub.asked


def test_other_bytes_than_the_pinned_ones_are_not_kept(hub):
    hub.content = b"<html>Log in</html>"
    assert "is not the published one" in download().stderr
    hub.content = CONTENT
    assert fetched().read_bytes() == CONTENT


def test_deleting_a_damaged_file_fetches_it_again(hub):
    fetched().resolve().unlink()
    assert fetched().read_bytes() == CONTENT


def test_looking_at_a_plugin_downloads_nothing(cli, monkeypatch):
    monkeypatch.setattr("featfw_plugins.descriptors.neural.published.download", pytest.fail)
    for name in ("dinov2", "siglip"):
        assert "768" in cli("plugins", "show", name).out
