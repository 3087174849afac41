import os
import tempfile

from slurmlab.app.leftovers import old_images, old_scratch
from slurmlab.core.paths import scratch_folder


def test_only_our_old_and_unused_images_go():
    tags = [
        "slurmlab:26.05-000000000000",
        "slurmlab:mine",
        "debian:forky-111111111111",
        "slurmlab:26.05-222222222222",
        "slurmlab:22.05-333333333333",
        "slurmlab:26.05-444444444444",
    ]
    images = [{"Id": tag, "RepoTags": [tag], "Created": age} for age, tag in enumerate(tags)]

    assert old_images(images, {tags[3]}, keeps_newest=True) == [tags[0]]
    assert old_images(images, {tags[3]}, keeps_newest=False) == [tags[5], tags[4], tags[0]]


def test_only_scratch_folders_that_no_run_can_need_go(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    theirs, link = tmp_path / "slurmlab-checkout", tmp_path / "slurmlab-scratch-linklink"
    theirs.mkdir()
    link.symlink_to(theirs)

    with scratch_folder() as old, scratch_folder():
        for folder in (old, theirs):
            os.utime(folder, (0, 0))

        assert list(map(str, old_scratch())) == [old]
