"""Starts a worker process from the library that its argument names, without importing the package."""

import signal
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    loader = ExtensionFileLoader("_native", sys.argv[1])
    library = loader.create_module(ModuleSpec("_native", loader, origin=sys.argv[1]))
    loader.exec_module(library)
    library.serve_if_worker()
