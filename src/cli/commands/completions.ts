import { oneOf } from "../../authoring/vocabulary.ts";
import { loadCommands } from "../app.ts";
import { command } from "../command.ts";
import { completionScript, SHELLS } from "../completion_scripts.ts";
import { formatFlag } from "../flags.ts";
import { print, printJson } from "../output.ts";

export default command({
  brief: "Print a script that completes commands and flags in your shell",
  examples: [
    "fluid completions bash > ~/.local/share/bash-completion/completions/fluid",
    'fluid completions zsh > "${fpath[1]}/_fluid"',
    "fluid completions fish > ~/.config/fish/completions/fluid.fish",
  ],
  args: { name: "SHELL", brief: "bash, zsh or fish", min: 1, max: 1, words: SHELLS },
  flags: { format: formatFlag },
  may: [],

  async run({ format }, [shell]) {
    const script = completionScript(oneOf(SHELLS, shell, "shell"), await loadCommands());
    format === "json" ? printJson({ shell, script }) : print(script);
    return true;
  },
});
