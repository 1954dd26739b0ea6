import subprocess
import sys

import pytest

LEFT_OUT = """
import contextlib, gc, importlib, pkgutil
import tagger
from tagger.cli.app import main

with contextlib.suppress(SystemExit):
    main(["compile"])
for module in pkgutil.walk_packages(tagger.__path__, "tagger."):
    if module.name != "tagger.__main__":
        with contextlib.suppress(ModuleNotFoundError):  # Some modules need an extra.
            importlib.import_module(module.name)
compiled = [each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher"]
kernels = [each for each in compiled if "nogil" in each.targetoptions]
print(len(kernels), *(kernel.__name__ for kernel in kernels if not kernel.signatures))
"""


@pytest.mark.slow
def test_no_kernel_is_left_out():
    count, *left_out = subprocess.check_output([sys.executable, "-c", LEFT_OUT], text=True).split()
    assert int(count) > 50 and not left_out
