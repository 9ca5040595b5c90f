// The list of diagnostics, errors first.

import { byId, chain, counted, element } from "./dom.js";

const PAGE = 200;

function row(diagnostic, entry, goTo) {
  const { severity, code, message, count } = diagnostic;
  return element(
    "button",
    { className: `diagnostic ${severity}`, onclick: () => goTo(diagnostic) },
    element("div", {}, message),
    element("div", { className: "quiet" }, ...chain(diagnostic, entry)),
    element("div", { className: "quiet" }, count > 1 ? `${code}, ${counted(count, "time")}` : code),
  );
}

export function showDiagnostics(diagnostics, entry, goTo) {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const warnings = diagnostics.filter(({ severity }) => severity !== "error");
  const summary = byId("diagnostics-summary");
  summary.textContent = `${counted(errors.length, "error")}, ${counted(warnings.length, "warning")}`;
  summary.classList.toggle("failed", errors.length > 0);

  const waiting = [...errors, ...warnings];
  const more = element("button", { className: "link", onclick: showMore }, "Show more");
  function showMore() {
    more.before(...waiting.splice(0, PAGE).map((diagnostic) => row(diagnostic, entry, goTo)));
    more.hidden = !waiting.length;
  }
  byId("diagnostics").replaceChildren(more);
  showMore();
}
