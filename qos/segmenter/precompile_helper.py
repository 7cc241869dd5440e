"""The child process that puts a method's own kernels in numba's cache, while its parent does the rest."""

import gc
import pickle
import sys

from qos.child import serve
from qos.segmenter.precompile import run_toy

if __name__ == "__main__":
    gc.disable()  # it would take a fifteenth of this short life
    serve(map(run_toy, [pickle.load(sys.stdin.buffer)]))
