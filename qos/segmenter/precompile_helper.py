"""The child process that puts a method's own kernels in numba's cache, while its parent does the rest."""

import pickle
import sys

from qos.child import serve
from qos.segmenter.precompile import run_toy

if __name__ == "__main__":
    serve(map(run_toy, [pickle.load(sys.stdin.buffer)]))
