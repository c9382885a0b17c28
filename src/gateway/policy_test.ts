import assert from "node:assert/strict";
import { denialOf, policyDigest, policyOf } from "./policy.ts";

const policy = (agentPolicy, sovereignty, lists) =>
  policyOf({ product: { contract: { sovereignty } }, expose: { policy: { agentPolicy } } }, lists);

Deno.test("reasons come in the documented order", () => {
  const strict = policy(
    { allowedModels: ["good"], deniedModels: ["bad"], allowedUseCases: ["qa"], deniedUseCases: ["training"] },
    { jurisdiction: "EU", deniedRegions: ["US"] },
    { deniedTools: ["query"] },
  );
  assert.equal(denialOf(strict, "query", {}), "tool-not-allowed");
  const caller = {};
  for (
    const [change, reason] of [
      [{}, "missing-caller-jurisdiction"],
      [{ jurisdiction: "US" }, "in-denied-jurisdiction"],
      [{ jurisdiction: "eu" }, "not-in-allowed-jurisdictions"],
      [{ jurisdiction: "EU" }, "missing-model-identity"],
      [{ model: "bad", useCase: "training" }, "in-deniedModels"],
      [{ model: "Good" }, "in-deniedUseCases"],
      [{ useCase: undefined }, "not-in-allowedModels"],
      [{ model: "good" }, "missing-use-case-with-allowlist"],
      [{ useCase: "rag" }, "not-in-allowedUseCases"],
      [{ useCase: "qa" }, undefined],
    ]
  ) assert.equal(denialOf(strict, "sample", Object.assign(caller, change)), reason);
});

Deno.test("neither silence nor another spelling evades a denylist", () => {
  const denying = policy({ deniedModels: ["bad"], deniedUseCases: ["training"] });
  assert.equal(denialOf(denying, "sample", { model: "good" }), "missing-use-case-with-denylist");
  assert.equal(denialOf(denying, "sample", { model: " BAD", useCase: "qa" }), "in-deniedModels");
  assert.equal(denialOf(denying, "sample", { model: "good", useCase: "Training" }), "in-deniedUseCases");
});

Deno.test("without a list, anyone may call; canReason: false denies only reasoning", () => {
  assert.equal(denialOf(policy(undefined, { jurisdiction: "EU", crossBorderTransfer: true }), "sample", {}), undefined);
  assert.equal(denialOf(policy({ canReason: false }), "sample", {}), undefined);
  assert.equal(denialOf(policy({ canReason: false }), "sample", { useCase: "reasoning" }), "in-deniedUseCases");
});

Deno.test("the digest is the one that the reference records for the same lists", async () => {
  assert.equal(
    await policyDigest(policy({ allowedModels: ["m1"] })),
    "jcs-sha256:d465cb2eb8cbb1d113961a2eab8b6c620d8a94e700bcc359477d4537470675e8",
  );
});
