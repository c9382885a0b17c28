import type { Status } from "../style.ts";
import { type Content, type Html, html } from "./html.ts";

const ICONS: Record<Status, [path: string, meaning: string]> = {
  passed: ["M3.5 8.5l3 3 6-7", "Passed"],
  error: ["M4.5 4.5l7 7m0-7l-7 7", "Failed"],
  warning: ["M8 3.5v5.5m0 3.4v.1", "Warning"],
  info: ["M8 12.5v-5.5m0-3.4v-.1", "Note"],
  skipped: ["M4.5 8h7", "Not measured"],
};

/** A status by shape and words as well as by colour. */
export function statusMark(status: Status): Html {
  const [path, meaning] = ICONS[status];
  const icon = html`
    <svg viewBox="0 0 16 16" aria-hidden="true">
      <path d="${path}" />
    </svg>
  `;
  return html`<span class="mark ${status}">${icon}<span class="unseen">${meaning}: </span></span>`;
}

export function badge(status: Status, text: string): Html {
  return html`<span class="badge ${status}">${text}</span>`;
}

export function note(content: Content): Content {
  return content && html`<p class="muted small">${content}</p>`;
}

export function timeText(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}

/** A link, if the address is on the web or is mail. Any other stays text, as it could run a script or open a file. */
export function outsideLink(address: string, text = address): Content {
  const url = URL.parse(address);
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return text;
  return html`<a href="${url.href}" rel="noreferrer">${text}</a>`;
}

/** A row of large figures. */
export function stats(figures: { label: string; value: Content; status?: Status | false }[]): Html {
  const each = figures.map(({ label, value, status }) =>
    html`
      <div class="${status}">
        <dt>${label}</dt>
        <dd>${value}</dd>
      </div>
    `
  );
  return html`<dl class="stats">${each}</dl>`;
}

export function card(heading: Content, body: Content): Html {
  return html`<section class="card"><header class="row">${heading}</header>${body}</section>`;
}

export interface Line {
  status: Status;
  name: Content;
  text: Content;
  aside?: Content;
  /** Shown when the line is opened. */
  more?: Content;
  isOpen?: boolean;
}

/** One line of a card, which opens if it has more to show. */
export function line({ status, name, text, aside, more, isOpen }: Line): Html {
  const cells = html`${statusMark(status)}<span class="name">${name}</span><span>${text}</span><span>${aside}</span>`;
  if (!more) return html`<div class="line" data-status="${status}">${cells}</div>`;
  const parts = html`
    <summary class="line">${cells}</summary>
    <div class="more stack">${more}</div>
  `;
  return html`<details data-status="${status}" ${isOpen && "open"}>${parts}</details>`;
}

/** A table that scrolls sideways, by keyboard too, where the page is too narrow. */
export function table(label: string, headings: string[], rows: Content[][]): Html {
  const head = html`
    <thead>
      <tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr>
    </thead>
  `;
  const body = html`<tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>`;
  return html`
    <div class="scroll" role="region" aria-label="${label}" tabindex="0">
      <table>${head}${body}</table>
    </div>
  `;
}
