import { counted, figure } from "../../base/words.ts";
import type { Link, Story } from "../../catalog/story.ts";
import { type Content, type Html, html } from "../html/html.ts";
import { card, line, outsideLink, stats } from "../html/parts.ts";
import { titleOf } from "../market.ts";
import { type Entry, layerLabel, percent, scoreStatus, stateBadges } from "./entries.ts";
import { exposeSection } from "./expose_section.ts";
import { INDEX, LINEAGE, sitePage } from "./frame.ts";
import type { Graphs } from "./graph.ts";
import { historyCard } from "./history.ts";
import { age, chips, facts, prose } from "./story_parts.ts";

const NEIGHBOURS_DRAWN = 20;

/** What a product's page needs to know of the rest of the site. */
export interface Surroundings {
  title: string;
  graphs: Graphs;
  /** The same product in other environments. */
  alternatives: Entry[];
}

function filtered(page: string, filter: string, value: string, text = value): Html {
  return html`<a href="../${page}#${String(new URLSearchParams({ [filter]: value }))}">${text}</a>`;
}

function productLink({ id, exposeIds }: Link, { lineage }: Graphs): Content {
  const entry = lineage.products.get(id);
  const name = entry ? html`<a href="../${entry.page}">${entry.name}</a>` : `${id}, not in this catalog`;
  return [
    name,
    exposeIds?.length
      ? html`
        <span class="muted">(${exposeIds.join(", ")})</span>
      `
      : "",
  ];
}

function notices({ offer, contract, history }: Story, graphs: Graphs): Content {
  const replacement = contract?.lifecycle?.deprecationPolicy?.replacement;
  const successor = replacement &&
    (graphs.lineage.products.get(replacement) ? productLink({ id: replacement }, graphs) : replacement);
  const lines = [
    ["deprecated", "retired"].includes(offer.status!) &&
    line({
      status: "warning",
      name: `This product is ${offer.status}`,
      text: successor && ["Use instead: ", successor],
    }),
    offer.unpublished &&
    line({ status: "info", name: "Not published", text: "This is the contract as it stands in the workspace." }),
    !contract &&
    line({ status: "info", name: "Only a listing", text: "Its catalog gives no columns, rules or history." }),
    ...(history.at(-1)?.breaking ?? []).map((change) =>
      line({ status: "warning", name: `Breaking in version ${offer.version}`, text: change })
    ),
  ].filter(Boolean);
  return lines.length > 0 && html`<div class="card">${lines}</div>`;
}

function figures({ offer, history, exposes }: Story): Html {
  const rules = exposes.flatMap((expose) => expose.rules);
  const passed = rules.filter((rule) => rule.passed).length;
  const hasRun = rules.some((rule) => rule.passed !== undefined);
  const rows = history.at(-1)?.rows;
  return stats([
    { label: "Quality", value: percent(offer.score), status: scoreStatus(offer.score) },
    { label: "Rules passed", value: hasRun ? `${passed} of ${rules.length}` : "None run" },
    { label: "Rows", value: rows === undefined ? "Not counted" : figure(rows) },
    {
      label: "Last published",
      value: offer.updatedAt ? age(offer.updatedAt) : offer.unpublished ? "Never" : "Unknown",
    },
  ]);
}

function aboutCard({ offer, owner, contract }: Story, alternatives: Entry[]): Html {
  const { homepage = offer.homepage, runbook, dictionary, changeLog } = contract?.docs ?? {};
  const documents = { Docs: homepage, Runbook: runbook, Dictionary: dictionary, "Change log": changeLog };
  return card(
    html`<h2>About</h2>`,
    facts([
      ["Owner", owner.team && filtered(INDEX, "owner", owner.team)],
      [
        "Email",
        owner.email && outsideLink(`mailto:${owner.email.split("@").map(encodeURIComponent).join("@")}`, owner.email),
      ],
      ["Slack", owner.slack && outsideLink(owner.slack)],
      ["On call", owner.oncall && outsideLink(owner.oncall)],
      ["Domain", offer.domain && filtered(INDEX, "domain", offer.domain)],
      ["Status", [offer.status, offer.version && `version ${offer.version}`].filter(Boolean).join(" · ")],
      ["Type", offer.productType],
      ["Created", offer.createdAt?.slice(0, 10)],
      ["Tags", chips(offer.tags.map((tag) => filtered(INDEX, "tag", tag)))],
      ["Also in", chips(alternatives.map(({ page, env }) => html`<a href="../${page}">${env ?? "base"}</a>`))],
      ...Object.entries(documents).map(([label, url]): [string, Content] => [label, url && outsideLink(url)]),
    ]),
  );
}

function lineageCard({ offer, upstreams, downstreams }: Story, graphs: Graphs): Html {
  const heading = html`<h2>Lineage</h2>`;
  if (upstreams.length + downstreams.length === 0) {
    return card(heading, html`<p class="padded muted">No product here is known to feed it or to read it.</p>`);
  }
  const graph = graphs.around([offer.id], NEIGHBOURS_DRAWN);
  const extent = graph.isCut &&
    html`<span class="muted small">The nearest ${counted(graph.nodes.length, "product")}</span>`;
  const list = (links: Link[]) => chips(links.map((link) => productLink(link, graphs)));
  return card([
    heading,
    extent,
    html`<span class="push small">${filtered(LINEAGE, "product", offer.id, "Open in the graph")}</span>`,
  ], [
    html`<div class="graph scripted" role="group" aria-label="Lineage graph" data-graph="${
      JSON.stringify(graph)
    }"></div>`,
    facts([["Upstreams", list(upstreams)], ["Downstreams", list(downstreams)]]),
  ]);
}

/** The whole trust story of one entry. */
export function productPage(entry: Entry, story: Story, { title, graphs, alternatives }: Surroundings): string {
  return sitePage(title, entry.page, [
    html`<h1>${entry.name}</h1>`,
    html`<p class="row">${layerLabel(entry.layer)}<span class="mono muted">${entry.id}</span>${stateBadges(entry)}</p>`,
    prose(entry.description),
    notices(story, graphs),
    figures(story),
    html`<div class="pair wide">${historyCard(story.history)}${aboutCard(story, alternatives)}</div>`,
    lineageCard(story, graphs),
    story.exposes.map((expose) => exposeSection(expose, story.history)),
  ], titleOf({ id: entry.name, env: entry.env }));
}
