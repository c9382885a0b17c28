/** Contracts are also read as YAML 1.1, where a bare `no` is a boolean, so such text gets quotes. */
export const YAML_READING = { compat: "yaml-1.1", logLevel: "silent" } as const;
export const YAML_WRITING = { lineWidth: 0 } as const;
