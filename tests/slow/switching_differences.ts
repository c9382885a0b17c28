const names = (text) => text.split(/\s+/);

/** Where we differ from Fluid Forge on purpose: the words of docs/compatibility.md, what differs, and in which cases. */
export const DELIBERATE = [
  {
    documented: "`validate` and `plan` ignore a missing upstream",
    aspects: ["warnings"],
    cases: ["customer-360"],
  },
  {
    documented: "`validate` accepts a rule that can never be evaluated",
    aspects: ["warnings"],
    cases: names("csv-basics data-quality-validation first-dag multi-source"),
  },
  {
    documented: "Multi-stage and unsupported builds write a placeholder file",
    aspects: ["rows"],
    cases: names(`customer-360 data-quality-validation environment-configuration external-sql-files first-dag
      incremental-processing multi-source multiple-outputs pipeline-orchestration`),
  },
  {
    documented: "A source whose guessed types differ from the declared ones fails as schema drift",
    aspects: ["apply", "rows"],
    cases: names(
      "shop awkward-names awkward-path glob-column-order header-only leading-zeros utc-offsets wide-numbers",
    ),
  },
  {
    documented: "A value that would change is refused",
    aspects: ["apply", "rows"],
    cases: ["late-fraction"],
  },
  {
    documented: "A byte order mark becomes part",
    aspects: ["rows"],
    cases: ["byte-order-mark"],
  },
  {
    documented: "are left out of `checks`",
    aspects: ["verdicts"],
    cases: names("ambiguous-date late-fraction"),
  },
  {
    documented: "Rules fail on a column whose name has a space, dot or quote",
    aspects: ["verdicts"],
    cases: ["awkward-names"],
  },
  {
    documented: "A CSV column fails if its guessed type is not the declared one",
    aspects: ["test"],
    cases: ["agent-ready"],
  },
  {
    documented: "does not match a bare `NUMERIC`",
    aspects: ["test"],
    cases: ["shop"],
  },
  {
    documented: "Bounds are compared as floats",
    aspects: ["test", "verdicts"],
    cases: ["wide-numbers"],
  },
];
