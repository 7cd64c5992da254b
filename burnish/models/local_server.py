"""The embedded model's own process. It serves until its standard input closes.

A script that imports nothing of Burnish, so that it starts at once. It reads its settings as one
line of JSON and answers with one line, its address.
"""

import json
import os
import sys


def main() -> None:
    # Threads that spin while they wait run many times slower once another program takes a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import xllamacpp

    settings = json.loads(sys.stdin.readline())
    # llama.cpp prints as it likes, so its standard output joins the log.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [settings["key"]]
    params.ui = False
    params.verbosity = 1  # Errors only.
    params.n_parallel = 1
    params.n_ctx = 8192  # The server lowers this to the model's own limit.
    params.cache_ram_mib = 2048  # Prompts that have left the slot, kept for their prefixes.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.fit_params = params.warmup = False
    server = xllamacpp.Server(params)

    print(server.listening_address, file=answer, flush=True)
    sys.stdin.read()
    # An orderly shutdown would wait for the reply in progress.
    os._exit(0)


if __name__ == "__main__":
    main()
