import { ROOT } from "./project.ts";

/** Markdown as `deno fmt` would leave it, so that a generated page passes the format check. */
export async function formatted(markdown: string): Promise<string> {
  const options: Deno.CommandOptions = { args: ["fmt", "--ext=md", "-"], cwd: ROOT, stdin: "piped", stdout: "piped" };
  const formatter = new Deno.Command(Deno.execPath(), options).spawn();
  const [, { stdout }] = await Promise.all([new Blob([markdown]).stream().pipeTo(formatter.stdin), formatter.output()]);
  return new TextDecoder().decode(stdout);
}

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}
