"""That guard pages would notice. The numerical tests and the random programs run between them."""

import signal
import subprocess
import sys

import pytest

READ = """
import ctypes, resource, numpy, guard_pages
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
guard_pages.call_guarded(lambda x: ctypes.string_at(x.ctypes.data + {}, 1), numpy.ones(5, "i1"))
"""


@pytest.mark.parametrize("offset", [-1, 0, 4, 5])
def test_a_read_beside_an_argument_crashes(offset):
    status = subprocess.call([sys.executable, "-c", READ.format(offset)])
    assert status == (0 if 0 <= offset < 5 else -signal.SIGSEGV)
