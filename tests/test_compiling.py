import subprocess
import sys

KERNEL = """
from dumpmill.compiling import kernel
from limits import MOST

@kernel
def most():
    return MOST
"""


def test_a_cached_kernel_follows_the_other_files_of_its_folder(tmp_path):
    def run(limit):
        (tmp_path / "limits.py").write_text(f"MOST = {limit}")
        program = "from loops import most; print(most(), len(most.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()

    (tmp_path / "loops.py").write_text(KERNEL)
    assert [run(1), run(1), run(22)] == [["1", "0"], ["1", "1"], ["22", "0"]]
