"""Calls into the Go library; libpounet/main.go is the other side."""

import ctypes
import enum
import json
import os
import sys
from collections.abc import Callable, Mapping
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import (
    IllPosedError,
    InputError,
    InternalError,
    ManySolutionsError,
    NoSolutionError,
    NotConvergedError,
)

_HANDLE = c_size_t
_ARRAY = [c_void_p, c_size_t]
_PARAMETERS: dict[str, list[Any] | None] = {
    "answer": [_HANDLE, *_ARRAY],
    "cancel": [_HANDLE],
    "evaluate": [_HANDLE, c_int, *_ARRAY, *_ARRAY],
    "evaluate_one": None,  # To convert its arguments would take longer than the call.
    "export": [_HANDLE, c_char_p, c_char_p, *_ARRAY],
    "free": [c_void_p],
    "info": [_HANDLE],
    "load": [c_char_p],
    "outside": [_HANDLE, *_ARRAY],
    "read": [c_char_p, c_size_t],
    "release": [_HANDLE],
    "report": [_HANDLE, c_char_p, c_char_p, *_ARRAY],
    "save": [_HANDLE, c_char_p],
    "start": [c_char_p, *_ARRAY],
    "suggest": [_HANDLE, *_ARRAY, c_int64],
    "wait": [_HANDLE, c_int],
    "with_threads": [_HANDLE, c_int],
    "write": [_HANDLE],
}
_FORKED = (
    "pounet cannot run in a process that was forked after it was used, "
    "as Go's threads do not survive a fork; start processes with "
    'multiprocessing.get_context("spawn"), or use joblib or threads'
)


class Quantity(enum.IntEnum):
    """What "evaluate" gives."""

    VALUE = 0
    GRADIENT = 1
    HESSIAN = 2
    STD = 3
    OUTSIDE = 4


class _Library:
    """Loads on first use, so that a process may fork until then."""

    def __init__(self) -> None:
        self._functions: dict[str, Any] = {}
        self._forked = False
        # The C function itself, since to go through call would take longer than one point does.
        self.evaluate_one: Callable[..., int | None] = partial(self.call, "evaluate_one")

    def _load(self) -> None:
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._strand)
        suffix = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
        shared = ctypes.CDLL(str(Path(__file__).with_name("libpounet" + suffix)))
        functions = {name: shared["pounet_" + name] for name in _PARAMETERS}
        for name, function in functions.items():
            function.restype = c_void_p
            if parameters := _PARAMETERS[name]:
                function.argtypes = parameters
        self._functions, self.evaluate_one = functions, functions["evaluate_one"]

    def _strand(self) -> None:
        self._forked, self.evaluate_one = True, partial(self.call, "evaluate_one")

    def is_forked(self) -> bool:
        """Tell whether this process is a fork of one that had loaded the library."""
        return self._forked

    def call(self, name: str, *arguments: object) -> Any:
        """Return the result of a function, or raise its error. The GIL is released."""
        if self._forked:
            raise RuntimeError(_FORKED)
        if not self._functions:
            self._load()
        address = self._functions[name](*arguments)
        return None if address is None else self.read(address)

    def read(self, address: int) -> Any:
        """Return the result in a reply, or raise its error."""
        try:
            reply = json.loads(ctypes.string_at(address))
        finally:
            self._functions["free"](address)
        if "error" in reply:
            raise _exception(reply)
        return reply["result"]

    def release(self, handle: int) -> None:
        """Let go of a model or a job. A forked process cannot, and need not."""
        if not self._forked:
            self.call("release", handle)


def _exception(reply: dict[str, Any]) -> Exception:
    if code := reply.get("errno"):
        if sys.platform == "win32":
            return OSError(None, ctypes.FormatError(code), reply["path"], code)
        return OSError(code, os.strerror(code), reply["path"])
    if cause := reply.get("cause"):
        kinds = {
            "none": NoSolutionError,
            "many": ManySolutionsError,
            "ill": IllPosedError,
            "failed": NotConvergedError,
        }
        return kinds[cause](reply["error"])
    return (InputError if reply.get("input") else InternalError)(reply["error"])


def encode_path(path: str | os.PathLike[str]) -> bytes:
    """Return a path as a C string, which a zero byte would cut short."""
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InputError(f"the path {path!r} has a zero byte")
    return encoded


def encode_json(fields: Mapping[str, object]) -> bytes:
    """Return options or a request as a C string."""
    return json.dumps(_plain(fields, "")).encode()


def _plain(value: object, name: str) -> object:
    """Return a value as JSON can hold it, or say what is wrong with it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, name) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and not np.isfinite(value):
        raise InputError(f"{name} must be finite, not {value}")
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"{name} cannot be a {type(value).__name__}")
    return value


library = _Library()
