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
}

/** A whole document in one file. Its policy lets it run no script and fetch nothing. */
export function page({ title, header, body, styles = "" }: Page): string {
  const head = [
    html`<meta charset="utf-8">`,
    html`<meta name="viewport" content="width=device-width, initial-scale=1">`,
    html`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">`,
    html`<link rel="icon" href="data:,">`,
    html`<title>${title}</title>`,
    new Html(`<style>${STYLES}${styles}</style>`),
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
