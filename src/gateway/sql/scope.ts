/** A relation's column names in order, folded. A name that DuckDB would make up is "". */
export type Shape = string[];

export interface Source {
  /** Folded, and "" for a subquery without one. */
  alias: string;
  shape: Shape;
}

/** What a name can mean at one place in a statement. */
export interface Scope {
  ctes: Map<string, Shape>;
  /** Those of enclosing SELECTs too. */
  sources: Source[];
}

/** DuckDB ignores the case of ASCII letters only. Folding more would let a CTE's name vouch for another table's. */
export function fold(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
