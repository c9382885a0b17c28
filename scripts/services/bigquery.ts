// local-bigquery, which serves BigQuery's API and runs its SQL on DuckDB.
import { join } from "node:path";
import { exec } from "../project.ts";
import { installedOnce } from "../tools.ts";
import { type Emulator, startEmulator } from "./emulator.ts";

/** As shipped it downloads two DuckDB extensions. Here it keeps its tables in memory and has no geography instead. */
const PROGRAM = String.raw`
import inspect, re, sys, uvicorn
from pathlib import Path
from local_bigquery.engine import database
from local_bigquery.settings import settings

def attach(connection, project):
    connection.execute(f"ATTACH IF NOT EXISTS ':memory:' AS {database.quote(project)}")
    database._attached.add(project)

settings.data_dir = Path(sys.argv[2])
database._attach = attach
database.FUNCTIONS = [path for path in database.FUNCTIONS if path.stem != "geography"]
source = inspect.getsource(database._connect).replace('"TimeZone": "UTC"', '"autoinstall_known_extensions": False')
source = re.sub(r'"SET ducklake[^)]*', '"SET GLOBAL TimeZone = UTC"', source)
exec(source, vars(database))
uvicorn.run("local_bigquery:app", host="127.0.0.1", port=int(sys.argv[1]))
`;

export async function startBigQuery(): Promise<Emulator> {
  // It needs a newer Python than Debian's.
  const [python, emulator] = ["python=3.13", "local-bigquery==0.4.0"];
  const folder = await installedOnce("local-bigquery", `${python} ${emulator}`, async (folder) => {
    await exec("micromamba", ["create", "-qy", "-p", folder, "-c", "conda-forge", python, "pip"]);
    await exec(join(folder, "bin", "pip"), ["install", "--quiet", "--disable-pip-version-check", emulator]);
  });
  return await startEmulator(join(folder, "bin", "python"), PROGRAM);
}
