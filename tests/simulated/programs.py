"""programs.py NO_EXCEPTIONS OBSERVED PROFILER PRINTER"""

import os
import shutil
import signal
import subprocess
import sys

no_exceptions, observed, profiler, printer = map(os.path.abspath, sys.argv[1:])

PRINTED = """cuvarargs::list of 12 = {
  [0] int = -1,
  [1] "beta" double = 0.5,
  [2] bool = true,
  [3] float x 2 = (1.0, 2.0),
  [4] text = "text",
  [5] view of const int16_t = [7, 7, 7, 7, 7, 7, 7, 7, ... 900 in all],
  [6] view of float = 3 at 0x7000,
  [7] const int* = 0x10,
  [8] struct of 8 bytes = 0000000000000000,
  [9] nested list = 1 arguments,
  [10] rows of const int = [[1, 2], []],
  [11] view of float = extents (4, 5), byte strides (512, 4) at 0x7000
}"""


def run(*command, **variables):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def report(name, passed, output):
    print(f"{'ok' if passed else 'not ok'} - {name}")
    if not passed:
        print(output, file=sys.stderr)


print("1..4")
ran = run(no_exceptions)
report("try_launch without exceptions", (ran.returncode, ran.stdout) == (0, "10 20 0 21\n"), ran)
ran = run(no_exceptions, "abort")
said = "argument 0: expected int, found double" in ran.stderr
report("a refusal without exceptions aborts", ran.returncode == -signal.SIGABRT and said, ran)
ran = run(observed, NVTX_INJECTION64_PATH=profiler)
report("NVTX ranges", ran.stdout == "[spill][upload][wait for a stream]", ran)
if shutil.which("gdb"):
    steps = [f"source {printer}", "set print pretty", "break cuvarargs_launch", "run"]
    steps += ["frame function main", "print values"]
    ran = run("gdb", "-batch", *(word for step in steps for word in ("-ex", step)), observed)
    report(
        "gdb prints a list that has no tables yet", PRINTED in ran.stdout, ran.stdout + ran.stderr
    )
else:
    print("ok - gdb prints a list # SKIP gdb is not installed")
