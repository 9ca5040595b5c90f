// What outlasts a reload. The URL holds the state of this view, and cookies the user's own choices.

const YEAR = 365 * 24 * 3600;

/** The query has the `file` that the rest is about, `select`, `hide` and `module`. The hash is the camera's. */
export const address = {
  get: (key) => new URLSearchParams(location.search).get(key),

  /** A value of null removes the key. A `step` is one that Back undoes. */
  set(key, value, { step = false } = {}) {
    if (value === this.get(key)) return;
    const url = new URL(location);
    if (value === null) url.searchParams.delete(key);
    else url.searchParams.set(key, value);
    history[step ? "pushState" : "replaceState"](null, "", url);
  },

  clear: () => history.replaceState(null, "", location.pathname),
};

/** Unlike local storage, a cookie holds for every port, and each run of the command has another. */
export const preferences = {
  get: (key) => document.cookie.match(`(?:^|; )loaderd-${key}=([^;]*)`)?.[1],

  set(key, value) {
    document.cookie = `loaderd-${key}=${value}; max-age=${YEAR}; samesite=strict`;
  },
};
