import type { Status } from "../style.ts";
import { type Html, html } from "./html.ts";

/** A tick for each run, oldest first. Any but a pass stands taller, so colour is not needed to read it. */
export function trend(runs: { status: Status; label: string }[]): Html {
  const passed = runs.filter(({ status }) => status === "passed").length;
  const ticks = runs.map(({ status, label }) => html`<i class="${status}" title="${label}"></i>`);
  return html`<span class="trend" role="img" aria-label="Passed ${passed} of the last ${runs.length} runs">${ticks}</span>`;
}

/** Two shares from 0 to 1 for each label, as bars with their figures. `names` are those of the two series. */
export function pairedBars(names: [string, string], rows: { label: string; before: number; after: number }[]): Html {
  const longest = Math.max(...rows.flatMap(({ before, after }) => [before, after]));
  const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
  const bar = (series: string, share: number) =>
    html`<i class="${series}" style="width:${percent(share / longest)}"></i>`;
  const key = (series: string, name: string) => html`<span><i class="${series}"></i>${name}</span>`;
  const legend = html`<figcaption class="row">${key("before", names[0])}${key("after", names[1])}</figcaption>`;
  const lines = rows.map(({ label, before, after }) => [
    html`<span class="mono">${label}</span>`,
    html`<span aria-hidden="true">${bar("before", before)}${bar("after", after)}</span>`,
    html`<span class="figures"><span class="muted">${percent(before)} →</span> ${percent(after)}</span>`,
  ]);
  return html`<figure class="bars">${legend}${lines}</figure>`;
}
