"""The process that end_to_end.py times. Its last line of output is JSON."""

import json
import resource
import sys
import threading
import time
import warnings
from collections import Counter

# The first mark found in any thread's stack names the phase; whatever has none is writing the result.
MARKS = {
    "import": ["_find_and_load"],
    "compile": ["trace_to_jaxpr", "lower_jaxpr_to_module", "compile_or_get_cached"],
    "diagnose": ["summary", "posterior_tree", "judge"],
    "fit": ["fit"],
    "read": ["load_inputs"],
}


def command(*words):
    """Run the command, and look at its stacks fifty times a second."""
    split = Counter()

    def watch():
        last = time.perf_counter()
        while True:
            time.sleep(0.02)
            running = set()
            for frame in sys._current_frames().values():
                while frame:
                    running.add(frame.f_code.co_name)
                    frame = frame.f_back
            phase = next((name for name, marks in MARKS.items() if running.intersection(marks)), "report")
            split[phase] -= last - (last := time.perf_counter())

    threading.Thread(target=watch, daemon=True).start()
    sys.argv[1:] = words
    try:
        from genesift.cli import program

        program()
    except SystemExit as stop:
        if stop.code:
            raise
    return {**split, "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def through_python(work, name, expression, samples, network, calls):
    """The seconds of each call."""
    import genesift as gs
    from genesift.methods import METHODS

    X, y = gs.read_expression(expression), gs.read_outcome(samples, "class")
    model, offered = METHODS[name].estimator(classes=True), {"random_state": 0}
    if METHODS[name].network != "unused":
        offered["network"] = gs.read_network(network, as_table=True)
    if name in ("svm-tree", "svm-path"):
        offered["centers"] = "TP53"
    model.set_params(**{key: value for key, value in offered.items() if key in model.get_params()})
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    seconds = []
    for _ in range(int(calls)):
        began = time.perf_counter()
        if work == "fit":
            model.fit(X, y).summary()
        else:
            gs.evaluate(model, X, y, folds=10, baselines=False, n_jobs=-1)
        seconds.append(time.perf_counter() - began)
    return seconds


if __name__ == "__main__":
    print(json.dumps(command(*sys.argv[2:]) if sys.argv[1] == "command" else through_python(*sys.argv[1:])))
