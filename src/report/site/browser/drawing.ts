import dagre from "@dagrejs/dagre";
import { type Html, html } from "../../html/html.ts";
import { scoreBadge } from "../entries.ts";
import type { Graph, GraphNode } from "../graph.ts";

interface Point {
  x: number;
  y: number;
}

const [WIDTH, HEIGHT] = [224, 56];
/** A graph fits its box while it can still be read. Beyond that it scrolls. */
const ZOOM = { least: 0.75, most: 1.1 };

function laidOut({ nodes, edges }: Graph) {
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({ rankdir: "LR", nodesep: 16, edgesep: 16, ranksep: 80, marginx: 24, marginy: 24 });
  nodes.forEach((_, place) => layout.setNode(String(place), { width: WIDTH, height: HEIGHT }));
  for (const [from, to] of edges) layout.setEdge(String(from), String(to), {});
  dagre.layout(layout);
  return layout;
}

/** From the right of one node to the left of another, and level past the columns between them. */
function curve(from: Point, bends: Point[], to: Point): string {
  const passes = bends.slice(1, -1).filter((_, index) => index % 2 === 1);
  const side = to.x > from.x ? WIDTH / 2 : -WIDTH / 2;
  let last = { x: from.x + side, y: from.y };
  let path = `M${last.x} ${last.y}`;
  for (const { x, y } of [...passes, to]) {
    const middle = (last.x + x - side) / 2;
    path += `C${middle} ${last.y} ${middle} ${y} ${x - side * 1.08} ${y}H${x - side}`;
    last = { x: x + side, y };
    if (x !== to.x) path += `H${last.x}`;
  }
  const back = -Math.sign(side) * 6;
  return `${path}m${back} -4l${-back} 4l${back} 4`;
}

function nodeBox(node: GraphNode, place: number, { x, y }: Point, isChosen: boolean, root: string): Html {
  const { id, name, layer, domain, score, page } = node;
  const style = `left:${x - WIDTH / 2}px;top:${y - HEIGHT / 2}px;width:${WIDTH}px;height:${HEIGHT}px`;
  const caption = page ? [layer, domain].filter(Boolean).join(" · ") : "Not in this catalog";
  const parts = [
    html`<strong>${name ?? id}</strong>`,
    html`<small class="muted">${caption}</small>`,
    page && scoreBadge(score),
  ];
  const attributes = html`data-place="${place}" data-layer="${layer}" title="${
    name && `${name}\n`
  }${id}" style="${style}"`;
  return html`<a class="node ${isChosen && "chosen"}" ${
    page && html`href="${root + page}"`
  } ${attributes}>${parts}</a>`;
}

/** Lights the lines of the node that the pointer or the keyboard is on. */
function lightLines(box: HTMLElement, { edges }: Graph): void {
  const paths = box.querySelectorAll("path");
  const light = ({ target }: Event) => {
    const place = Number((target as Element).closest<HTMLElement>(".node")?.dataset.place);
    paths.forEach((path, index) => path.classList.toggle("lit", edges[index].includes(place)));
  };
  for (const type of ["pointerover", "focusin"]) box.firstElementChild!.addEventListener(type, light);
}

/** Fills `box` with the graph. Its nodes are links, which the keyboard visits from left to right. */
export function drawGraph(box: HTMLElement, graph: Graph, chosen: Set<string>, root = ""): void {
  const layout = laidOut(graph);
  const { width, height } = layout.graph();
  const at = (place: number): Point => layout.node(String(place));
  const lines = graph.edges.map(([from, to]) =>
    html`<path d="${from !== to && curve(at(from), layout.edge(String(from), String(to)).points, at(to))}"></path>`
  );
  const nodes = [...graph.nodes.entries()].sort(([a], [b]) => at(a).x - at(b).x || at(a).y - at(b).y)
    .map(([place, node]) => nodeBox(node, place, at(place), chosen.has(node.id), root));
  const zoom = Math.max(ZOOM.least, Math.min(ZOOM.most, (box.clientWidth - 20) / width, innerHeight * 0.6 / height));
  const picture = html`<svg width="${width}" height="${height}" aria-hidden="true">${lines}</svg>`;
  const style = `width:${width}px;height:${height}px;zoom:${zoom}`;
  box.innerHTML = html`<div class="canvas" style="${style}">${picture}${nodes}</div>`.markup;
  const first = at(0);
  box.scrollTo(first.x * zoom - box.clientWidth / 2, first.y * zoom - box.clientHeight / 2);
  lightLines(box, graph);
}
