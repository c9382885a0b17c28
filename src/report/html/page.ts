import { VERSION } from "../../base/version.ts";
import { type Content, Html, html } from "./html.ts";
import { STYLES } from "./styles.ts";

export interface Page {
  title: string;
  /** Beside the name in the top bar. */
  header: Content;
  body: Content;
  /** CSS of ours for this page alone. */
  styles?: string;
  /** Files that the pages of a site share, in place of a copy of the styles in each. */
  assets?: { stylesheet: string; scripts: string[] };
}

const ALONE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const IN_A_SITE =
  "default-src 'none'; style-src 'self' file: 'unsafe-inline'; img-src data:; script-src 'self' file:; base-uri 'none'";

/** A whole document. Its policy lets it run no script and fetch nothing, other than a site's own files. */
export function page({ title, header, body, styles = "", assets }: Page): string {
  const head = [
    html`<meta charset="utf-8">`,
    html`<meta name="viewport" content="width=device-width, initial-scale=1">`,
    html`<meta http-equiv="Content-Security-Policy" content="${new Html(assets ? IN_A_SITE : ALONE)}">`,
    html`<link rel="icon" href="data:,">`,
    html`<title>${title}</title>`,
    assets ? html`<link rel="stylesheet" href="${assets.stylesheet}">` : new Html(`<style>${STYLES}${styles}</style>`),
    assets?.scripts.map((script) => html`<script src="${script}"></script>`),
  ];
  const parts = [
    html`<a class="skip" href="#main">Skip to the content</a>`,
    html`
      <header>
        <div><span class="brand">fluid</span>${header}</div>
      </header>
    `,
    html`<main id="main">${body}</main>`,
    html`<footer>Written by fluid ${VERSION}</footer>`,
  ];
  return `<!doctype html>\n${
    html`
      <html lang="en">
        <head>${head}</head>
        <body>${parts}</body>
      </html>
    `.markup
  }`;
}
