import subprocess
import sys

LEFT_OUT = """
import contextlib, gc, importlib, pkgutil
import tagger
from tagger.cli.app import main
from tagger.runtime.kernel_cache import KernelCache

with contextlib.suppress(SystemExit):
    main(["compile"])
for module in pkgutil.walk_packages(tagger.__path__, "tagger."):
    if module.name != "tagger.__main__":
        importlib.import_module(module.name)
kernels = [cache._dispatcher for cache in gc.get_objects() if type(cache) is KernelCache]
print(len(kernels), *(kernel.__name__ for kernel in kernels if not kernel.signatures))
"""


def test_no_kernel_is_left_out():
    count, *left_out = subprocess.check_output([sys.executable, "-c", LEFT_OUT], text=True).split()
    assert int(count) > 50 and not left_out
