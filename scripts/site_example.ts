// An invented shop's catalog: eight products, really published once for each of several days, and its site.
import { dirname, join } from "node:path";
import { capture, EXECUTABLE } from "./project.ts";
import { filesUnder } from "./stage.ts";

const DAY_MS = 86_400_000;

/** Each column's type, description and value in a row. */
const COLUMNS: Record<string, [string, string, (row: number) => string | number]> = {
  order_id: ["VARCHAR", "The order's number in the shop", (row) => `O-${row}`],
  customer_id: ["VARCHAR", "The account that it belongs to", (row) => `C-${row}`],
  parcel_id: ["VARCHAR", "The carrier's tracking number", (row) => `P-${row}`],
  email: ["VARCHAR", "Where receipts are sent", (row) => `account${row}@example.com`],
  region: ["VARCHAR", "The sales region", (row) => ["north", "south", "east", "west"][row % 4]],
  amount: ["DECIMAL(10,2)", "In euros, after discounts", (row) => (9 + row % 173 * 1.25).toFixed(2)],
  day: ["DATE", "The day in UTC", (row) => new Date(Date.UTC(2020, 0, 1 + row % 2000)).toJSON().slice(0, 10)],
  transit_days: ["INTEGER", "From the warehouse to the door", (row) => 1 + row % 5],
};

/** Id, name, description, columns, the tables that it reads, and rows on the first day. */
const PRODUCTS = ([
  [
    "bronze.sales.orders",
    "Orders",
    "Every order of the web shop, as its nightly export gives it.",
    "order_id customer_id amount day",
    "",
    4800,
  ],
  [
    "bronze.customers.accounts",
    "Customer accounts",
    "One row for each account, with its contact address.",
    "customer_id email region",
    "",
    1900,
  ],
  [
    "bronze.logistics.parcels",
    "Parcels",
    "Tracking records from our carriers.",
    "parcel_id order_id transit_days",
    "",
    4100,
  ],
  [
    "silver.sales.order_facts",
    "Order facts",
    "One clean row for each order, with its customer's region. Start here for any question about sales.",
    "order_id customer_id email region amount day",
    "orders accounts",
    4700,
  ],
  [
    "silver.logistics.deliveries",
    "Deliveries",
    "Each parcel matched to its order, with the time that it took.",
    "parcel_id order_id region transit_days",
    "parcels orders",
    4000,
  ],
  [
    "gold.finance.daily_revenue",
    "Daily revenue",
    "Net revenue for each day, as the monthly close reports it.",
    "day amount",
    "order_facts",
    730,
  ],
  [
    "gold.customers.lifetime_value",
    "Lifetime value",
    "What each customer has spent so far, for planning campaigns.",
    "customer_id region amount",
    "order_facts accounts",
    1800,
  ],
  [
    "gold.logistics.on_time_rate",
    "On-time delivery",
    "How long parcels take, day by day, against what we promised.",
    "day transit_days",
    "deliveries order_facts",
    365,
  ],
] as const).map(([id, name, description, columns, reads, rows]) => {
  const [layer, domain, table] = id.split(".");
  return { id, name, description, layer, domain, table, rows, columns: columns.split(" "), reads: reads.split(" ") };
});

type Example = typeof PRODUCTS[number];

/** How many of a table's last columns have a gap, by days before today. */
const GAPS: Record<string, Record<number, number>> = {
  order_facts: { 3: 1, 8: 1, 9: 3 },
  parcels: { 0: 1, 1: 1, 6: 1 },
  deliveries: { 0: 1, 6: 2 },
};

function contractOf({ id, name, description, layer, domain, table, columns, reads }: Example, daysAgo: number) {
  const schema = columns.map((name) => (
    { name, type: COLUMNS[name][0], description: COLUMNS[name][1], sensitivity: name === "email" ? "pii" : undefined }
  ));
  const rules = [
    { id: `${columns[0]}_unique`, type: "uniqueness", selector: columns[0], severity: "error" },
    ...columns.map((selector) => ({ id: `${selector}_present`, type: "completeness", selector, severity: "error" })),
  ];
  return {
    fluidVersion: "0.7.5",
    kind: "DataProduct",
    id,
    name,
    description,
    domain,
    metadata: {
      layer: layer[0].toUpperCase() + layer.slice(1),
      owner: { team: `${domain}-data`, email: `${domain}-data@example.com`, slack: `#${domain}-data` },
      tags: [domain, layer === "gold" ? "reporting" : "daily", ...columns.includes("amount") ? ["revenue"] : []],
    },
    lifecycle: { state: table === "on_time_rate" ? "preview" : "active" },
    consumes: PRODUCTS.filter((other) => reads.includes(other.table))
      .map((other) => ({ productId: other.id, exposeId: other.table })),
    accessPolicy: { grants: [{ principal: `group:${domain}-analysts`, permissions: ["read"] }] },
    exposes: [{
      exposeId: table,
      kind: "table",
      binding: { platform: "local", format: "csv", location: { path: "data.csv" } },
      qos: daysAgo < 6 ? { availability: "99.5%", latencyP95: "PT2S" } : undefined,
      policy: { classification: "Internal", agentPolicy: { deniedUseCases: ["training"], maxTokensPerRequest: 4000 } },
      contract: { schema, dq: { rules } },
    }],
  };
}

function csvOf({ table, columns, rows }: Example, daysAgo: number): string {
  const filled = columns.length - (GAPS[table]?.[daysAgo] ?? 0);
  const lineOf = (row: number) =>
    columns.map((name, index) => row === 7 && index >= filled ? "" : COLUMNS[name][2](row));
  return [columns, ...Array.from({ length: rows + 26 - daysAgo * 2 }, (_, row) => lineOf(row))].join("\n");
}

/** Fills an empty folder, and returns the folder of the site. */
export async function exampleSite(folder: string, days = 14, env?: Record<string, string>): Promise<string> {
  const write = (path: string, text: string) => {
    Deno.mkdirSync(dirname(join(folder, path)), { recursive: true });
    Deno.writeTextFileSync(join(folder, path), text);
  };
  const fluid = (...args: string[]) => capture(EXECUTABLE, args, { cwd: folder, env });
  write("fluid.workspace.yaml", "workspace: { name: shop }");
  for (let daysAgo = days - 1; daysAgo >= 0; daysAgo--) {
    for (const product of PRODUCTS) {
      write(`${product.table}/contract.fluid.yaml`, JSON.stringify(contractOf(product, daysAgo), null, 2));
      write(`${product.table}/data.csv`, csvOf(product, daysAgo));
    }
    await fluid("publish", "--all", "--target", "local:catalog");
    // All that is on record grows a day older, or after the last run two hours.
    const earlier = (time: string) => new Date(Date.parse(time) - (daysAgo > 0 ? DAY_MS : DAY_MS / 12)).toJSON();
    for (const log of filesUnder(join(folder, "catalog")).filter((file) => file.endsWith(".jsonl"))) {
      Deno.writeTextFileSync(log, Deno.readTextFileSync(log).replace(/\d{4}-[\d-]+T[\d:.]+Z/g, earlier));
    }
  }
  await fluid("docs", "--out", "site", "--catalogs", "local:catalog", "--title", "Shop data");
  return join(folder, "site");
}
