import subprocess
import sys
from pathlib import Path

import pytest

from toolcrib import Toolcrib

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.glob("with_*.py")))
def test_an_example_asks_before_it_deletes(example):
    command = [sys.executable, EXAMPLES / example, 'delete_note {"title":"milk"}\nlist_notes {}']
    printed = subprocess.check_output(command, input="y\n", text=True)
    assert printed.endswith('[y/n] Deleted milk\n{"dentist":"Tuesday at nine"}\n')


def test_the_worker_serves_until_it_is_stopped():
    with subprocess.Popen([sys.executable, EXAMPLES / "notes.py"]) as worker:
        try:
            assert "Buy milk" in Toolcrib().session("notes", user={"id": "ann"}).call("list_notes").content
        finally:
            worker.terminate()
    assert worker.returncode == 0
