"""Runs act where it can reach nothing but this network namespace's own servers."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path


def start_loopback():
    # act and gitea talk to the outside as they start, so they must never have a network.
    if "\n" in Path("/proc/net/route").read_text().strip():
        sys.exit("run this under `unshare -rn`")
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


def act(state, arguments, variables, folder=None):
    """Runs jobs on this machine, with the event in `state`. They get `variables`, and $STATE."""
    command = ["act", "-e", state / "event.json", "--container-daemon-socket", "-"]
    command += "-P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server".split()
    for name, value in {**variables, "STATE": state}.items():
        command += ["--env", f"{name}={value}"]
    home = {"HOME": str(state), "XDG_CACHE_HOME": f"{state}/cache", "XDG_CONFIG_HOME": str(state)}
    # The legs of a matrix share act's table of local actions with no lock, and Go ends a program
    # that writes to a map from two threads. So act gets one thread, which nothing interrupts.
    one_thread = {"GOMAXPROCS": "1", "GODEBUG": "asyncpreemptoff=1"}
    env = {**os.environ, **home, **one_thread, "ACT_DISABLE_VERSION_CHECK": "1"}
    return subprocess.call(command + arguments, env=env, cwd=folder)
