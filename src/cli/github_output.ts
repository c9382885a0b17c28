import { fileFailure } from "../base/files.ts";
import { githubLog, type GithubReport } from "../report/github.ts";
import { print, safeText } from "./output.ts";

/** Prints the report and its annotations, and adds to the job's summary if there is one. */
export function printForGithub(report: GithubReport, text: string): void {
  print(githubLog(report, text));
  const file = Deno.env.get("GITHUB_STEP_SUMMARY");
  try {
    if (file) Deno.writeTextFileSync(file, safeText(report.summary), { append: true });
  } catch (error) {
    throw fileFailure("write", file!, error);
  }
}
