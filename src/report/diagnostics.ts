import type { Details, Diagnostic } from "../base/diagnostic.ts";
import { shown } from "../base/files.ts";
import type { Style } from "./style.ts";

/** `file:line:column`, which terminals and editors can open. */
export function placeOf({ file, line, column }: Details): string | undefined {
  return file && [shown(file), line, column].filter((part) => part !== undefined).join(":");
}

export function withPath({ path, message }: Diagnostic): string {
  return path ? `${path}: ${message}` : message;
}

/** The cause, the place, the source line and the fix. */
export function diagnosticText(diagnostic: Diagnostic, style: Style): string {
  const { severity, code, line, column = 1, excerpt, width = 1, hint } = diagnostic;
  const paint = { error: style.red, warning: style.yellow, note: style.cyan }[severity];
  const lines = [`${paint(style.bold(severity))}${style.dim(`[${code}]`)}: ${withPath(diagnostic)}`];
  if (line !== undefined) lines.push(`  ${style.dim("-->")} ${placeOf(diagnostic)}`);
  if (line !== undefined && excerpt !== undefined) {
    const gutter = ` ${line} `;
    lines.push(
      `${style.dim(`${gutter}|`)} ${excerpt.replaceAll("\t", " ")}`,
      `${" ".repeat(gutter.length)}${style.dim("|")}${" ".repeat(column)}${paint("^".repeat(width))}`,
    );
  }
  if (hint) lines.push(`  ${style.cyan("help:")} ${hint}`);
  return lines.join("\n");
}

export function diagnosticJson({ code, severity, message, path, file, line, column, hint }: Diagnostic) {
  return {
    code,
    severity,
    message,
    path: path ?? null,
    file: file ? shown(file) : null,
    line: line ?? null,
    column: column ?? null,
    hint: hint ?? null,
  };
}
