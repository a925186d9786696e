"""A version is known by its content, and a name never passes to another."""

import shutil

import pytest

from tests.support import ON_STATUS, ROOT, SAMPLE, Models, loans, serve


def test_the_identity_follows_the_content_and_not_the_name_or_the_time(lender, models):
    other = models.train(SAMPLE, *ON_STATUS, "--seed", 1).manifest
    again = models.train(SAMPLE, *ON_STATUS).manifest
    first, with_policy = lender.store.manifests().values()
    assert again.identity == first.identity
    assert len({other.identity, first.identity, with_policy.identity}) == 3
    assert with_policy.model_identity == first.model_identity != other.model_identity


def test_the_name_of_a_deleted_version_is_not_used_again(models, file):
    for _ in range(2):
        models.ok("train", file(loans()), *ON_STATUS)
    shutil.rmtree(models.folder / "v2")
    assert "v3" in models.ok("train", file(loans()), *ON_STATUS)
    assert models.store.names() == ["v1", "v3"]


@pytest.mark.parametrize("is_released", [False, True])
def test_a_new_policy_shares_the_model_files_and_outlives_their_version(
    lender, tmp_path, is_released
):
    source = ROOT / "tests/saved/format-1" if is_released else lender.folder
    models = Models(source).copy(tmp_path / "models")
    models.ok("policy", "--loss", 5, "--margin", 1, "--promote")
    for path in (models.folder / "v2").glob("*.joblib"):
        assert path.samefile(models.folder / "v3" / path.name)
    model_identity = models.store.manifest("v2").model_identity
    shutil.rmtree(models.folder / "v2")
    assert models.store.load("v3").manifest.model_identity == model_identity


def test_a_version_whose_files_have_gone_is_still_saved_whole(lender_copy):
    version = lender_copy.store.load("v1")
    (lender_copy.folder / "v1/lda.joblib").unlink()
    (lender_copy.folder / "v1/knn.joblib").write_bytes(b"damaged")
    saved = lender_copy.store.save(version)
    assert lender_copy.store.load(saved.name).manifest.identity == version.manifest.identity


def test_a_deleted_version_does_not_answer_from_memory(lender_copy, applicant):
    with serve(lender_copy) as api:
        assert api.post("/predict?version=v1", json=applicant).status_code == 200
        shutil.rmtree(lender_copy.folder / "v1")
        assert api.post("/predict?version=v1", json=applicant).status_code == 404
