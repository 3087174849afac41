from slurmlab.leftovers import old_images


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
