import { execFileSync } from "node:child_process";
import { debianTool } from "../../scripts/tools.ts";
import { assert, Sandbox } from "../harness.ts";

const LINES = [["fluid product-a", /product-add/], ["fluid diff a --fail", /--fail-on-breaking/], [
  "fluid test --output j",
  /json/,
], ["fluid test unus", /unusual\.yaml/]];

/** Scripts that print what each shell offers for the line in LINE. zsh completes only on a terminal. */
const DRIVERS = {
  fish: 'source ./script; complete -C "$LINE"',
  zsh: String.raw`zmodload zsh/zpty; zpty shell zsh -fi
    zpty -w shell 'autoload compinit; compinit -uD; source ./script; done_() { print FINI""SHED; exit }; zle -N done_; bindkey "^B" done_; print REA""DY'
    zpty -r shell seen '*READY*'; zpty -wn shell "$LINE"$'\t\C-b'; zpty -r shell seen '*FINISHED*'; print -r -- $seen`,
};

for (const [shell, driver] of Object.entries(DRIVERS)) {
  Deno.test(`${shell} completes commands, flags, values and files`, async () => {
    const program = await debianTool(shell);
    using box = new Sandbox({ "unusual.yaml": "" });
    box.write("script", (await box.succeeds("completions", shell)).stdout);
    for (const [LINE, expected] of LINES) {
      const options = { cwd: box.dir, env: { ...box.env, TERM: "xterm", LINE }, timeout: 60_000 };
      assert.match(execFileSync(program, ["-c", driver], options).toString(), expected);
    }
  });
}
