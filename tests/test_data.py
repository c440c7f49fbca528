import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from l2o_core import data
from l2o_core.errors import UserError


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """The one file of a small registry, as a server on this machine holds it."""
    served = tmp_path / "served"
    served.mkdir()
    (served / "a.tsp").write_bytes(b"whole")
    monkeypatch.delenv("L2O_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(data.pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(data, "checksums", lambda: {"tsplib/a.tsp": hashlib.sha256(b"whole").hexdigest()})
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        monkeypatch.setattr(data, "ORIGINS", {"tsplib": f"http://127.0.0.1:{server.server_port}"})
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield served / "a.tsp"
        server.shutdown()


def test_a_file_is_downloaded_once(origin, l2o, tmp_path):
    assert l2o("data") == 0
    origin.unlink()
    assert data.fetch("tsplib/a.tsp").read_bytes() == (tmp_path / "cache/tsplib/a.tsp").read_bytes() == b"whole"


@pytest.mark.parametrize(
    ("fault", "message"),
    [(lambda file: file.write_bytes(b"who"), "checksum"), (lambda file: file.unlink(), "Cannot download")],
)
def test_a_failed_download_leaves_nothing(fault, message, origin, l2o, tmp_path):
    fault(origin)
    assert message in l2o("data")
    assert not list(tmp_path.glob("cache/*/*"))


def test_a_download_that_breaks_off_leaves_nothing_and_is_tried_again(origin, l2o, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SimpleHTTPRequestHandler, "copyfile", lambda self, source, out: out.write(source.read(2)))
        assert "Cannot download" in l2o("data")
    assert not list(tmp_path.glob("cache/*/*"))
    assert l2o("data") == 0


def test_the_users_own_folder_is_checked_and_never_written(origin, tmp_path, monkeypatch):
    monkeypatch.setenv("L2O_DATA", str(tmp_path / "own"))
    with pytest.raises(UserError, match="L2O_DATA has no"):
        data.fetch("tsplib/a.tsp")
    altered = tmp_path / "own/tsplib/a.tsp"
    altered.parent.mkdir(parents=True)
    altered.write_bytes(b"mine")
    with pytest.raises(UserError, match="does not match its checksum"):
        data.fetch("tsplib/a.tsp")
    assert altered.read_bytes() == b"mine"
