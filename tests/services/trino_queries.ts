/** What the cases that read need of an engine whose SQL runs on Trino. */
export function slowOnTrino(sql) {
  const running =
    "state = 'RUNNING' AND query LIKE '%sequence(7,%' AND query NOT LIKE '%runtime%' AND query NOT LIKE '%LIMIT 0'";
  return {
    series: (count) => `SELECT sequential_number AS n FROM TABLE(sequence(1, ${count}))`,
    slow: "SELECT max(sequential_number) AS n FROM TABLE(sequence(7, 1000000000000))",
    isRunningSlow: async () => (await sql(`SELECT 1 FROM system.runtime.queries WHERE ${running}`)).length > 0,
  };
}
