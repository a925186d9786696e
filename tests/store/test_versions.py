import hashlib
import io
import json
import os
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

from loanmark.store import files, packing
from tests.support import SAMPLE

FILES = ["manifest.json", "knn.joblib", "logistic.joblib", "lda.joblib", "training.joblib"]


def test_promote_switches_and_rolls_back_and_models_shows_which(lender_copy):
    for name in ("v1", "v2"):
        assert f"{name} is now live" in lender_copy.ok("promote", name, "--without-policy")
        assert f"{name} (live)" in lender_copy.ok("models")
        assert lender_copy.evaluate(SAMPLE)["version"] == name


@pytest.mark.parametrize("name", ["v9", "../copy/v1", "LIVE"])
def test_only_a_version_can_be_promoted(lender_copy, name):
    assert "The folder has v2, v1" in lender_copy.refused("promote", name)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["cut short", "one bit", "gone"])
def test_a_damaged_file_is_refused_by_name(lender_copy, name, harm):
    path = lender_copy.folder / "v1" / name
    content = bytearray(path.read_bytes())
    content[content.index(b"1", len(content) // 2)] ^= 2
    path.write_bytes(content[:-9] if harm == "cut short" else content)
    if harm == "gone":
        path.unlink()
    assert f"v1/{name}" in lender_copy.refused("promote", "v1", "--without-policy")
    assert lender_copy.store.live() == "v2"
    assert f"Refused: v1/{name}" in lender_copy.ok("models")


def test_a_later_format_is_refused(lender_copy):
    path = lender_copy.folder / "v1" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": packing.FORMAT + 1}))
    assert "Upgrade loanmark" in lender_copy.refused("promote", "v1")


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize(
    "wrap", [lambda code: {"best": code}, lambda code: np.array([code], object)]
)
def test_a_file_that_names_code_is_refused_and_never_run(lender_copy, tmp_path, wrap):
    joblib.dump(wrap(MakesFolder(tmp_path / "ran")), content := io.BytesIO())
    (lender_copy.folder / "v1" / "lda.joblib").write_bytes(content.getvalue())
    path = lender_copy.folder / "v1" / "manifest.json"
    document = json.loads(path.read_text())
    document["files"]["lda.joblib"] = hashlib.sha256(content.getvalue()).hexdigest()
    path.write_text(json.dumps(document | {"checksum": packing._checksum(document)}))
    assert "which is not allowed" in lender_copy.refused("promote", "v1", "--without-policy")
    assert not (tmp_path / "ran").exists()


def test_an_interrupted_save_leaves_nothing(lender_copy, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    before = sorted(lender_copy.folder.iterdir())
    monkeypatch.setattr(files, "sync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lender_copy.store.save(lender_copy.store.load())
    assert sorted(lender_copy.folder.iterdir()) == before


def test_runs_that_save_at_once_get_names_of_their_own(lender_copy):
    with ThreadPoolExecutor(6) as pool:
        saved = list(pool.map(lender_copy.store.save, [lender_copy.store.load()] * 6))
    assert sorted(version.name for version in saved) == [f"v{n}" for n in range(3, 9)]


def test_only_its_owner_can_open_a_version(lender):
    assert (lender.folder / "v1").stat().st_mode & 0o077 == 0
