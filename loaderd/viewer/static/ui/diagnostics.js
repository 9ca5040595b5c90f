// The list of diagnostics: what the last save brought, and then a group for each code, errors first.
// One that has a `cause` is listed under that.

import { keyOf, siteOf } from "../things.js";
import { byId, counted, element } from "./dom.js";
import { fillList, keyed, moreRow } from "./lists.js";
import { shortSite } from "./sources.js";

const PAGE = 50;
const FEW = 12; // With no more diagnostics than this, the groups start open.
const LAST_SAVE = "From the last save";

const isError = ({ severity }) => severity === "error";
const rank = (diagnostic) => 2 * !isError(diagnostic) + Boolean(diagnostic.cause);
const byRank = (a, b) => rank(a) - rank(b);

/** Errors first, and each effect straight after its cause. */
function inOrder(diagnostics) {
  const families = Map.groupBy(diagnostics, (each) => siteOf(each.cause ?? each));
  const causeFirst = (a, b) => Boolean(a.cause) - Boolean(b.cause);
  return [...families.values()].map((family) => family.sort(causeFirst)).sort(([a], [b]) => byRank(a, b)).flat();
}

function totals(diagnostics) {
  const errors = diagnostics.filter(isError).length;
  return [counted(errors, "error"), counted(diagnostics.length - errors, "warning")].join(", ");
}

export class DiagnosticList {
  #filter = byId("diagnostics-filter");
  #findings = { all: [], fresh: new Set() };
  #entry = "";
  #opened = new Map(); // by group, for those that the user has opened or closed
  #lengths = new Map();
  #dismissed = new WeakSet();

  /** `onListed` gets the diagnostics that pass the filter. */
  constructor({ onChoose, onListed }) {
    this.onChoose = onChoose;
    this.onListed = onListed;
    this.#filter.oninput = () => this.#list();
    byId("news-close").onclick = () => {
      for (const each of this.#findings.fresh) this.#dismissed.add(each);
      this.#announce();
    };
  }

  show(findings, entry) {
    this.#findings = findings;
    this.#entry = entry;
    const summary = byId("diagnostics-summary");
    summary.textContent = totals(findings.all);
    summary.classList.toggle("failed", findings.all.some(isError));
    this.#filter.hidden = !findings.all.length && !this.#filter.value;
    this.#announce();
    this.#list();
  }

  /** The picture carries the news too, since the list may be filtered or out of sight. */
  #announce() {
    const { all, fresh } = this.#findings;
    const [first, ...others] = all.filter((each) => fresh.has(each) && !this.#dismissed.has(each)).sort(byRank);
    byId("news").hidden = !first;
    if (!first) return;
    byId("news").classList.toggle("error", isError(first));
    const more = others.length ? ` (and ${others.length} more)` : "";
    byId("news-text").textContent = `New ${first.severity}${more}: ${first.message}`;
    byId("news-text").onclick = () => this.onChoose(first);
  }

  #list() {
    const { all, fresh } = this.#findings;
    const words = this.#filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const passes = (each) => {
      const text = `${each.severity} ${each.code} ${each.message} ${shortSite(each, this.#entry)}`.toLowerCase();
      return words.every((word) => (/^-./.test(word) ? !text.includes(word.slice(1)) : text.includes(word)));
    };
    const listed = inOrder(all.filter(passes)).sort((a, b) => fresh.has(b) - fresh.has(a));
    const groups = Map.groupBy(listed, (each) => (fresh.has(each) ? LAST_SAVE : (each.cause ?? each).code));
    const rows = [...groups].flatMap(([name, members]) => this.#group(name, members, listed.length <= FEW));
    const note = words.length > 0 && !rows.length && element("div", { className: "quiet" }, "Nothing matches");
    fillList(byId("diagnostics"), [...rows, note]);
    this.onListed(listed);
  }

  #group(name, members, areFew) {
    const isOpen = this.#opened.get(name) ?? (areFew || name === LAST_SAVE);
    const length = this.#lengths.get(name) ?? PAGE;
    const remember = (states, value) => () => {
      states.set(name, value);
      this.#list();
    };
    const heading = element(
      "button",
      { className: `group ${members[0].severity}`, ariaExpanded: isOpen, onclick: remember(this.#opened, !isOpen) },
      element("span", {}, name),
      element("span", { className: "quiet" }, members.length.toLocaleString("en")),
    );
    if (!isOpen) return [keyed(name, heading)];
    const rows = members.slice(0, length).map((each) => this.#row(each));
    return [keyed(name, heading), ...rows, moreRow(members.length - length, remember(this.#lengths, 2 * length))];
  }

  #row(diagnostic) {
    const { severity, code, message, count } = diagnostic;
    const facts = [shortSite(diagnostic, this.#entry), code, count > 1 && counted(count, "time")].filter(Boolean);
    const marks = [this.#findings.fresh.has(diagnostic) && "new", diagnostic.cause && "effect"].filter(Boolean);
    const className = ["diagnostic", severity, ...marks].join(" ");
    const parts = [element("div", {}, message), element("div", { className: "quiet" }, facts.join(", "))];
    const button = element("button", { className, onclick: () => this.onChoose(diagnostic) }, ...parts);
    return keyed(keyOf({ diagnostic }), button);
  }
}
