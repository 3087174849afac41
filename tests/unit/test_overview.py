"""The files of events are read in pieces, and come out whole."""

import random

from slurmlab.clients import overview
from slurmlab.core.shell import Shell


def test_growing_files_are_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(overview, "NOTES", str(tmp_path))
    monkeypatch.setattr(overview, "BLOCK_BYTES", 16)
    view = overview.Overview(Shell("here", ["sh"]))
    view.is_blind, view.watched = True, {1, 2, 3}
    texts, chance = dict.fromkeys(view.watched, ""), random.Random(1)
    for uid in texts:
        (tmp_path / str(uid)).mkdir()

    for _ in range(6):
        for uid in texts:
            texts[uid] += "".join(chance.choices("ab \n", k=chance.randrange(12 * uid)))
            (tmp_path / str(uid) / "events").write_text(texts[uid])

        assert view.fresh().events == texts
    view.shell.close()
