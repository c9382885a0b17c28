/** What a binding, source, engine or catalog needs beyond files: the network, or subprocesses. */
export type Need = "net" | "run";
