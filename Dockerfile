# .ci/install runs the first stage's steps, and then the second's command and health check.

FROM python:3.11-bookworm AS build
ARG PREFIX=/opt/loaderd
WORKDIR /src
COPY pyproject.toml setup.py MANIFEST.in README.md ./
COPY loaderd loaderd
COPY examples examples
RUN python3 -m venv tools && tools/bin/pip install --quiet build && tools/bin/python -m build
RUN python3 -m venv "$PREFIX" && "$PREFIX/bin/pip" install --quiet dist/*.whl

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home loaderd \
    && install -d -o loaderd -g loaderd /srv/world /run/loaderd /var/cache/loaderd
COPY --from=build /opt/loaderd /opt/loaderd
ENV PATH=/opt/loaderd/bin:$PATH \
    LOADERD_ROOTS=/srv/world \
    LOADERD_SOCKET=/run/loaderd/loaderd.sock \
    LOADERD_SOCKET_MODE=0660 \
    LOADERD_CACHE_DIR=/var/cache/loaderd
USER 10001:10001
VOLUME ["/srv/world", "/run/loaderd", "/var/cache/loaderd"]
HEALTHCHECK --interval=30s --timeout=15s --start-period=10s CMD ["loaderd", "status"]
ENTRYPOINT ["loaderd"]
CMD ["serve"]
