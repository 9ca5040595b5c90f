"""Every call that differs between systems. No code outside this package asks which system it is on.

`files`, `paths`, `processes`, `sockets`, `loops` and `serving` each offer the names of their namesake in
`posix/` or in `windows/`. They are apart so that a command imports only what it needs.
"""
