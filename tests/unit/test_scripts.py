import subprocess
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import InputError
from slurmlab.slurm.scripts import directives, runnable

SCRIPT = """\
#!/bin/sh
# It's a comment.
#SBATCH --partition=low

#BB_LUA stage=all
cat <<'EOF'
  #SBATCH --partition=high
EOF
echo '
#SBATCH --time=1' $((1 << bits))
"""


@given(st.text(" \t", max_size=8), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_indentation_changes_nothing(margin, begins_at_the_quotes, newline):
    indented = textwrap.indent(SCRIPT, margin) + margin
    written = indented.lstrip() if begins_at_the_quotes else f"\n{indented}"

    assert runnable(written.replace("\n", newline)) == SCRIPT


def test_only_the_jobs_own_directives_apply():
    assert directives(SCRIPT) == ["#SBATCH --partition=low", "#BB_LUA stage=all"]


def test_directives_apply_where_the_margin_is_uneven():
    script = runnable("\n    #SBATCH --time=1\n  #SBATCH--hold\ncat <<EOF\n  text\nEOF\necho end")

    assert directives(script) == ["#SBATCH --time=1", "#SBATCH--hold"]
    assert subprocess.check_output(["bash", "-c", script], text=True) == "  text\nend\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("set -e\n#SBATCH --hold", "before the script's first command"),
        ("cat <<A <<-B\nA\n\tB\n#SBATCH --hold", "before the script's first command"),
        ("true #SBATCH --hold", "on a line of its own"),
        ("#sbatch --hold\ntrue", "in capitals"),
        ("true\n  cat <<EOF\n  EOF\n  exit 1", "closing EOF is indented"),
    ],
)
def test_what_would_be_ignored_is_refused(script, message):
    with pytest.raises(InputError, match=message):
        directives(runnable(script))
