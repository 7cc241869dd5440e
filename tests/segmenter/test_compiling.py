from tests.segmenter.support import checksum, every_method, in_new_process

METHODS = ("vibe", "steady")  # the others take long to compile


def test_the_command_compiles_every_mode_and_masks_are_the_same_without_simd_extensions(tmp_path):
    """In one test, since each half would have to compile the front end anew."""
    code = f"""subprocess.run([sys.executable, "-m", "qos", "compile", "steady"], check=True)
print(*(quick("steady", mode).compiled for mode in ("none", "paper", "robust")), quick("kde").compiled)
print(*map(checksum, {METHODS}))"""
    printed = in_new_process(code, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    *_, said, compiled, checksums = printed.splitlines()
    assert (said.startswith("steady: ready"), compiled) == (True, "True True True False")
    assert checksums.split() == [str(checksum(method)) for method in METHODS]


def test_segmenters_in_threads_under_the_workqueue_layer():
    code = f"""from concurrent.futures import ThreadPoolExecutor
import subtractors.lanes.thread_pool
subtractors.lanes.thread_pool._WORTH_SHARING = 1e-12
print(*ThreadPoolExecutor(2).map(checksum, {METHODS * 2}))"""
    printed = in_new_process(code, NUMBA_THREADING_LAYER="workqueue")
    assert printed.split() == [str(checksum(method)) for method in METHODS] * 2


def test_nothing_is_compiled_while_the_cache_is_empty(tmp_path):
    assert in_new_process("print(quick().compiled)", NUMBA_CACHE_DIR=str(tmp_path)) == "False\n"


@every_method
def test_prepare_leaves_no_kernel_for_later(method):
    code = f"""from numba.extending import is_jitted
def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith(("qos", "subtractors"))]
    kernels = [each for module in modules for each in vars(module).values() if is_jitted(each)]
    return {{(each.__name__, str(types)) for each in kernels for types in each.signatures}}
colour = [frame.repeat(2, 0).repeat(2, 1) for frame in crossing(100)]
frames = colour[:70] + [frame // 4 * 3 for frame in colour[70:]] + [~frame for frame in colour[:40]]
for mode in ("none", "robust", "paper"):
    quick({method!r}, mode).prepare()
    before = loaded()
    for film in (frames, [frame[..., 0] for frame in frames]):
        segmenter = quick({method!r}, mode, threads=2, steady={{"binning": 2}})
        for frame in film:
            segmenter.process(frame).boxes
    print(segmenter.compiled, *(loaded() - before))"""
    assert in_new_process(code).splitlines() == ["True"] * 3
