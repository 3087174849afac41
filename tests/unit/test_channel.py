import sys

from slurmlab.core import channel

CHILD = """
import os, threading
from slurmlab.core import channel
text = channel.request()["text"]
assert channel.VARIABLE not in os.environ
print("error: this is only output")
event = channel.Event("notice", text)
threads = [threading.Thread(target=channel.emit, args=[event]) for _ in range(4)]
for it in threads: it.start()
"""


def test_long_events_from_several_threads_arrive_whole_and_apart_from_the_output():
    text, heard = "größer\n\n" * 30_000, []

    done = channel.run([sys.executable, "-c", CHILD], {"text": text}, heard.append, {})

    assert (done.status, done.output) == (0, ["error: this is only output"])
    assert heard == done.events == [channel.Event("notice", text)] * 4
    assert done.first("error") == ""
