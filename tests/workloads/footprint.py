"""The memory footprint of the calling process."""

import ctypes
import os
import subprocess
from pathlib import Path


def get_resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def get_heap_bytes():
    """Returns the bytes allocated by malloc, which show a slow leak earlier than the RSS does."""

    class Mallinfo2(ctypes.Structure):
        _fields_ = (("fields", ctypes.c_size_t * 10),)

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Mallinfo2
    _, _, _, _, mapped, _, _, in_arenas, _, _ = mallinfo2().fields
    return mapped + in_arenas


def get_gpu_bytes():
    """Returns None if the driver reports the process under another PID, as in many containers."""
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = [line.split(", ") for line in subprocess.check_output(query, text=True).splitlines()]
    mib = dict(rows).get(str(os.getpid()), "")
    return int(mib) << 20 if mib.isdigit() else None
