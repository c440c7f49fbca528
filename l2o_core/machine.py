"""What a result was computed on."""

import platform

from llvmlite import binding


def cpu_name() -> str:
    """The architecture and the microarchitecture that kernels are compiled for, such as `x86_64 znver3`."""
    return f"{platform.machine()} {binding.get_host_cpu_name()}"
