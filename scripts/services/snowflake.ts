// fakesnow, which runs Snowflake's SQL on DuckDB.
import { join } from "node:path";
import { pythonTool } from "../tools.ts";
import { type Emulator, startEmulator } from "./emulator.ts";

const PACKAGES = ["fakesnow[server]==0.12.1", "snowflake-connector-python>=4,<5"];

/** Its server answers in Arrow, and the Node.js client reads only JSON. This writes values as Snowflake documents. */
const PROGRAM = `
import base64, datetime, decimal, importlib, json, sys, uvicorn

server = importlib.import_module("fakesnow.server")

def seconds(span):
    return f"{decimal.Decimal(span // datetime.timedelta(microseconds=1)) / 10**6:.9f}"

def text(value):
    epoch = datetime.datetime(1970, 1, 1)
    if value is None: return None
    if isinstance(value, bool): return "1" if value else "0"
    if isinstance(value, bytes): return value.hex().upper()
    if isinstance(value, decimal.Decimal): return f"{value:f}"
    if isinstance(value, datetime.datetime):
        if value.tzinfo is None: return seconds(value - epoch)
        return seconds(value - epoch.replace(tzinfo=datetime.timezone.utc)) + " 1440"
    if isinstance(value, datetime.date): return str((value - epoch.date()).days)
    if isinstance(value, datetime.time): return seconds(datetime.datetime.combine(epoch, value) - epoch)
    return "NaN" if value != value else str(value)

def respond(body, respond=server.JSONResponse, **options):
    data = body.get("data") or {}
    if "rowsetBase64" in data:
        data["rowset"] = json.loads(base64.b64decode(data.pop("rowsetBase64")) or "[]")
    if "rowset" in data:
        data.update(queryResultFormat="json", returned=len(data["rowset"]), version=1)
    return respond(body, **options)

server.to_sf = lambda table, _: [[text(value) for value in row] for row in zip(*(c.to_pylist() for c in table.columns))]
server.to_ipc = lambda rows: json.dumps(rows).encode()
server.JSONResponse = respond
uvicorn.run(server.app, host="127.0.0.1", port=int(sys.argv[1]))
`;

export async function startSnowflake(): Promise<Emulator> {
  return await startEmulator(join(await pythonTool("fakesnow", PACKAGES), "python"), PROGRAM);
}
