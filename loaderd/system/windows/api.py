"""The calls of the Windows API that Python does not offer, and who this user is."""

import ctypes
import sys
from ctypes import byref, c_int64, c_size_t, c_void_p, c_wchar_p
from ctypes.wintypes import BOOL, DWORD, HANDLE, LONG, ULONG, USHORT
from functools import cache
from typing import Any

assert sys.platform == "win32"

INVALID_HANDLE = HANDLE(-1).value
TOKEN_QUERY, TOKEN_USER, TOKEN_OWNER = 8, 1, 4
FILE_OBJECT, OWNER_INFORMATION = 1, 1


class FileTimes(ctypes.Structure):
    """FILE_NETWORK_OPEN_INFORMATION"""

    _fields_ = (
        *((name, c_int64) for name in ("created", "read", "written", "changed", "allocated", "size")),
        ("attributes", ULONG),
    )


class Overlapped(ctypes.Structure):
    _fields_ = ("status", c_size_t), ("count", c_size_t), ("offset", c_int64), ("event", HANDLE)


class UnicodeString(ctypes.Structure):
    _fields_ = ("size", USHORT), ("capacity", USHORT), ("text", c_wchar_p)


class ObjectAttributes(ctypes.Structure):
    _fields_ = (
        ("size", ULONG),
        ("folder", HANDLE),
        ("name", ctypes.POINTER(UnicodeString)),
        ("flags", ULONG),
        ("security", c_void_p),
        ("quality", c_void_p),
    )


class SecurityAttributes(ctypes.Structure):
    _fields_ = ("size", DWORD), ("descriptor", c_void_p), ("is_inherited", BOOL)


def _declare(library: str, name: str, result: Any, *arguments: Any) -> Any:
    function = ctypes.WinDLL(library, use_last_error=True)[name]
    function.restype, function.argtypes = result, arguments
    return function


P = c_void_p
CancelIoEx = _declare("kernel32", "CancelIoEx", BOOL, HANDLE, P)
CreateFile = _declare("kernel32", "CreateFileW", HANDLE, c_wchar_p, DWORD, DWORD, P, DWORD, DWORD, HANDLE)
DeviceIoControl = _declare("kernel32", "DeviceIoControl", BOOL, HANDLE, DWORD, P, DWORD, P, DWORD, P, P)
FindClose = _declare("kernel32", "FindClose", BOOL, HANDLE)
FindFirstFile = _declare("kernel32", "FindFirstFileW", HANDLE, c_wchar_p, P)
GetFinalPathName = _declare("kernel32", "GetFinalPathNameByHandleW", DWORD, HANDLE, P, DWORD, DWORD)
GetOverlappedResult = _declare("kernel32", "GetOverlappedResult", BOOL, HANDLE, P, P, BOOL)
LocalFree = _declare("kernel32", "LocalFree", P, P)
ReadFile = _declare("kernel32", "ReadFile", BOOL, HANDLE, P, DWORD, P, P)
NtQueryFullAttributesFile = _declare("ntdll", "NtQueryFullAttributesFile", LONG, P, P)
NtQueryInformationFile = _declare("ntdll", "NtQueryInformationFile", LONG, HANDLE, P, P, ULONG, ULONG)
RtlNtStatusToDosError = _declare("ntdll", "RtlNtStatusToDosError", ULONG, LONG)
ConvertSidToText = _declare("advapi32", "ConvertSidToStringSidW", BOOL, P, P)
ConvertTextToSecurity = _declare(
    "advapi32", "ConvertStringSecurityDescriptorToSecurityDescriptorW", BOOL, c_wchar_p, DWORD, P, P
)
GetSecurityInfo = _declare("advapi32", "GetSecurityInfo", DWORD, HANDLE, DWORD, DWORD, P, P, P, P, P)
GetTokenInformation = _declare("advapi32", "GetTokenInformation", BOOL, HANDLE, DWORD, P, DWORD, P)
OpenProcessToken = _declare("advapi32", "OpenProcessToken", BOOL, HANDLE, DWORD, P)
CloseHandle = _declare("kernel32", "CloseHandle", BOOL, HANDLE)


def last_error() -> OSError:
    return ctypes.WinError(ctypes.get_last_error())


def check(succeeded: object) -> None:
    if not succeeded:
        raise last_error()


def check_status(status: int) -> None:
    if status < 0:
        raise ctypes.WinError(RtlNtStatusToDosError(status))


def user() -> str:
    """Return this user's security identifier."""
    return _of_token(TOKEN_USER)


def is_own(handle: int) -> bool:
    """What an administrator makes belongs to the group of administrators."""
    owner, descriptor = c_void_p(), c_void_p()
    wanted = byref(owner), None, None, None, byref(descriptor)
    if GetSecurityInfo(handle, FILE_OBJECT, OWNER_INFORMATION, *wanted):
        return False
    try:
        return bool(owner) and _as_text(owner) in (user(), _of_token(TOKEN_OWNER))
    finally:
        LocalFree(descriptor)


@cache
def private_security() -> SecurityAttributes:
    """Return what makes a new object this user's, and closed to everybody else."""
    descriptor = c_void_p()
    check(ConvertTextToSecurity(f"O:{user()}D:P(A;;GA;;;{user()})", 1, byref(descriptor), None))
    return SecurityAttributes(ctypes.sizeof(SecurityAttributes), descriptor, False)


@cache
def _of_token(kind: int) -> str:
    token, answer = HANDLE(), (c_void_p * 32)()
    check(OpenProcessToken(INVALID_HANDLE, TOKEN_QUERY, byref(token)))  # That handle means this process.
    try:
        check(GetTokenInformation(token, kind, answer, ctypes.sizeof(answer), byref(DWORD())))
    finally:
        CloseHandle(token)
    return _as_text(c_void_p(answer[0]))


def _as_text(identifier: c_void_p) -> str:
    text = c_wchar_p()
    check(ConvertSidToText(identifier, byref(text)))
    try:
        return str(text.value)
    finally:
        LocalFree(text)
